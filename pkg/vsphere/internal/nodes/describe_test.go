package nodes

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/mooring-project/mooring/pkg/vsphere/internal/settings"
)

const someUUID = "42112233-4455-6677-8899-aabbccddeeff"

func TestProviderIDIsReadInEachFormThatInstallersWrite(t *testing.T) {
	for _, text := range []string{
		"vsphere://" + someUUID, "VSPHERE://" + strings.ToUpper(someUUID), "vsphere:///" + someUUID + "\n", someUUID,
		"vsphere://42 11 22 33 44 55 66 77-88 99 aa bb cc dd ee ff",
	} {
		id, err := parseProviderID(text)
		require.NoError(t, err, text)
		assert.Equal(t, "vsphere://"+someUUID, id.providerID())
		assert.Equal(t, "33221142-5544-7766-8899-aabbccddeeff", id.swapped().String())
	}
	for _, text := range []string{"vsphere://", "vsphere://node-1", "aws://" + someUUID, "vsphere://" + someUUID + "00", uuid{}.providerID()} {
		_, err := parseProviderID(text)
		assert.Error(t, err, text)
	}
}

func FuzzProviderIDRoundTrips(f *testing.F) {
	f.Add("vsphere://" + someUUID)
	f.Add("aws:///zone/i-1")
	f.Fuzz(func(t *testing.T, text string) {
		id, err := parseProviderID(text)
		if err != nil {
			return
		}
		again, err := parseProviderID(id.providerID())
		require.NoError(t, err)
		require.Equal(t, id, again)
		require.True(t, id.matches(id.swapped()))
		require.Equal(t, id, id.swapped().swapped())
	})
}

func TestInstanceTypeNamesTheSystemAsUpstreamDoes(t *testing.T) {
	for guestID, want := range map[string]string{
		"ubuntu64Guest": "ubuntu", "centos64Guest": "centos64", "centos6_64Guest": "centos6", "centos8_64Guest": "unknown",
		"rhel9_64Guest": "rhel9", "debian10_64Guest": "debian10", "debian11_64Guest": "unknown", "sles64Guest": "sles64",
		"sles12_64Guest": "sles12", "oracleLinux64Guest": "oracleLinux", "vmwarePhoton64Guest": "photon", "otherGuest64": "other",
		"other3xLinux64Guest": "linux", "other4xLinux64Guest": "unknown", "windows9Server64Guest": "win10server",
		"windows8_64Guest": "win8", "windows2019srv_64Guest": "unknown", "": "unknown",
	} {
		config := types.VirtualMachineConfigSummary{NumCpu: 4, MemorySizeMB: 3000, GuestId: guestID}
		assert.Equal(t, "vsphere-vm.cpu-4.mem-2gb.os-"+want, instanceType(config))
	}
}

func subnets(texts ...string) (list []netip.Prefix) {
	for _, text := range texts {
		list = append(list, netip.MustParsePrefix(text))
	}
	return list
}

func TestAddressSelection(t *testing.T) {
	guest := &types.GuestInfo{HostName: "n", Net: []types.GuestNicInfo{
		{DeviceConfigId: guestOnlyDevice, IpAddress: []string{"10.244.0.1"}},
		{Network: "Private", IpAddress: []string{"127.0.0.1", "169.254.1.1", "0.0.0.0", "fe80::1", "junk", "10.0.0.1", "10.0.0.2", "fd00::1"}},
		{Network: "Public", IpAddress: []string{"192.0.2.1"}},
	}}
	type rule = settings.AddressRule
	for name, c := range map[string]struct {
		internal, external rule
		families           string
		static             []netip.Addr
		want               string
	}{
		"no rules":         {want: "{InternalIP 10.0.0.1} {ExternalIP 10.0.0.1}"},
		"static first":     {static: []netip.Addr{netip.MustParseAddr("10.0.0.2")}, want: "{InternalIP 10.0.0.2} {ExternalIP 10.0.0.2}"},
		"exclusion":        {internal: rule{Excluded: subnets("10.0.0.1/32")}, want: "{InternalIP 10.0.0.2} {ExternalIP 10.0.0.1}"},
		"subnets in order": {internal: rule{Subnets: subnets("192.0.2.0/24", "10.0.0.0/8"), Network: "private"}, want: "n} {InternalIP 192.0.2.1}]"},
		"network names":    {internal: rule{Network: "PRIVATE"}, external: rule{Network: "public"}, want: "{InternalIP 10.0.0.1} {ExternalIP 192.0.2.1}"},
		"nothing matches":  {internal: rule{Subnets: subnets("172.16.0.0/12")}, want: "{InternalIP 10.0.0.1} {ExternalIP 10.0.0.1}"},
		"dual stack":       {families: "ipv6 ", want: "[{Hostname n} {InternalIP fd00::1} {ExternalIP fd00::1} {InternalIP 10.0.0.1}"},
		"neither network":  {internal: rule{Network: "a"}, external: rule{Network: "b"}, want: `neither network "a" nor "b"`},
		"all excluded":     {internal: rule{Excluded: subnets("0.0.0.0/0")}, external: rule{Excluded: subnets("0.0.0.0/0")}, want: "no ipv4 address"},
	} {
		got, err := selectAddresses(guest, c.static, settings.Nodes{Internal: c.internal, External: c.external}, strings.Fields(c.families+"ipv4"))
		assert.Contains(t, fmt.Sprint(got, err), c.want, name)
	}
	_, err := selectAddresses(&types.GuestInfo{}, nil, settings.Nodes{}, nil)
	assert.ErrorContains(t, err, "VMware Tools")
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func zip(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return encode(packed.String())
}

func metadataOptions(text string) []types.BaseOptionValue {
	return []types.BaseOptionValue{
		&types.OptionValue{Key: "guestinfo.metadata", Value: encode(text)},
		&types.OptionValue{Key: "guestinfo.metadata.encoding", Value: "base64"},
	}
}

const networkYAML = `{ethernets: {id1: {addresses: ["fd00::2/64": {label: x}]}, id0: {addresses: [10.0.0.2/24]}}}`

func TestStaticAddressesAreReadInEachEncoding(t *testing.T) {
	for _, metadata := range []string{
		"network: " + networkYAML,
		"network.encoding: b64\nnetwork: " + encode(networkYAML),
		"network.encoding: gzip+base64\nnetwork: " + zip(networkYAML),
	} {
		got, err := staticAddresses(metadataOptions(metadata))
		require.NoError(t, err)
		assert.Equal(t, "[10.0.0.2 fd00::2]", fmt.Sprint(got))
	}
	for _, metadata := range []string{"hunter2", "network.encoding: gz+b64\nnetwork: " + zip(strings.Repeat(" ", 2*maxMetadataBytes))} {
		_, err := staticAddresses(metadataOptions(metadata))
		assert.Equal(t, errMetadata, err)
	}
}

func FuzzCloudInitMetadataYieldsOnlyValidAddresses(f *testing.F) {
	f.Add("network: " + networkYAML)
	f.Fuzz(func(t *testing.T, text string) {
		addresses, _ := staticAddresses(metadataOptions(text))
		for _, address := range addresses {
			require.True(t, address.IsValid())
		}
	})
}
