package nodes

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"io"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"
	"go.yaml.in/yaml/v3"
)

const maxMetadataBytes = 1 << 20

// errMetadata quotes nothing, because cloud-init data may hold secrets.
var errMetadata = errors.New("guestinfo.metadata is not cloud-init YAML of at most 1 MiB in the encoding that it states")

type networkConfig struct {
	Ethernets map[string]struct {
		Addresses []yaml.Node `yaml:"addresses"`
	} `yaml:"ethernets"`
}

// cloudInitMetadata drops a VM's other options, which are large and include the secrets in its user data.
func cloudInitMetadata(extraConfig []types.BaseOptionValue) []types.BaseOptionValue {
	return slices.DeleteFunc(extraConfig, func(option types.BaseOptionValue) bool {
		return !strings.HasPrefix(option.GetOptionValue().Key, "guestinfo.metadata")
	})
}

// staticAddresses returns the addresses that cloud-init gives the guest, by interface name and then as written.
func staticAddresses(extraConfig []types.BaseOptionValue) ([]netip.Addr, error) {
	options := map[string]string{}
	for _, option := range extraConfig {
		value := option.GetOptionValue()
		options[value.Key], _ = value.Value.(string)
	}
	if options["guestinfo.metadata.encoding"] != "base64" {
		return nil, nil
	}
	network, err := parseNetwork(options["guestinfo.metadata"])
	if err != nil {
		return nil, errMetadata
	}
	var addresses []netip.Addr
	for _, name := range slices.Sorted(maps.Keys(network.Ethernets)) {
		for _, entry := range network.Ethernets[name].Addresses {
			// An address with options is a mapping with the address as its key.
			if entry.Kind == yaml.MappingNode && len(entry.Content) > 0 {
				entry = *entry.Content[0]
			}
			text, _, _ := strings.Cut(entry.Value, "/")
			if address, err := netip.ParseAddr(text); err == nil {
				addresses = append(addresses, address)
			}
		}
	}
	return addresses, nil
}

func parseNetwork(encoded string) (network networkConfig, err error) {
	var metadata struct {
		Network  yaml.Node `yaml:"network"`
		Encoding string    `yaml:"network.encoding"`
	}
	data, err := unpack(encoded, false)
	if err != nil {
		return network, err
	}
	if err := yaml.Unmarshal(data, &metadata); err != nil || metadata.Network.IsZero() {
		return network, err
	}
	switch metadata.Encoding {
	case "base64", "b64":
		data, err = unpack(metadata.Network.Value, false)
	case "gzip+base64", "gz+b64":
		data, err = unpack(metadata.Network.Value, true)
	default:
		err = metadata.Network.Decode(&network)
		return network, err
	}
	if err == nil {
		err = yaml.Unmarshal(data, &network)
	}
	return network, err
}

func unpack(encoded string, zipped bool) ([]byte, error) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err == nil && zipped {
		var reader *gzip.Reader
		if reader, err = gzip.NewReader(bytes.NewReader(data)); err == nil {
			data, err = io.ReadAll(io.LimitReader(reader, maxMetadataBytes+1))
		}
	}
	if len(data) > maxMetadataBytes {
		return nil, errMetadata
	}
	return data, err
}
