package nodes

// MachineIDs returns the BIOS UUID in a provider id, and then the same in the other byte order.
func MachineIDs(providerID string) ([]string, error) {
	id, err := parseProviderID(providerID)
	if err != nil {
		return nil, err
	}
	return []string{id.String(), id.swapped().String()}, nil
}
