package nodes

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Scheme starts every provider id on vSphere.
const Scheme = "vsphere"

// uuid is a machine's BIOS UUID. The zero value is none.
type uuid [16]byte

// parseUUID also takes the form of a .vmx file, which has spaces between the bytes.
func parseUUID(text string) (id uuid, ok bool) {
	const maxLength = 64
	if len(text) > maxLength {
		return uuid{}, false
	}
	raw, err := hex.DecodeString(strings.NewReplacer("-", "", " ", "").Replace(strings.TrimSpace(text)))
	if err != nil || len(raw) != len(id) {
		return uuid{}, false
	}
	return uuid(raw), uuid(raw) != uuid{}
}

func parseProviderID(providerID string) (uuid, error) {
	text := providerID
	if scheme, rest, found := strings.Cut(providerID, "://"); found && strings.EqualFold(scheme, Scheme) {
		text = strings.TrimPrefix(rest, "/")
	}
	id, ok := parseUUID(text)
	if !ok {
		return uuid{}, errors.New("the provider id is not " + Scheme + ":// and a BIOS UUID")
	}
	return id, nil
}

func (id uuid) String() string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

func (id uuid) providerID() string { return Scheme + "://" + id.String() }

// swapped is the other byte order, in which some guests read the first three groups.
func (id uuid) swapped() uuid {
	slices.Reverse(id[:4])
	slices.Reverse(id[4:6])
	slices.Reverse(id[6:8])
	return id
}

func (id uuid) matches(other uuid) bool {
	return id != uuid{} && (id == other || id.swapped() == other)
}
