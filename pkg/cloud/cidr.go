package cloud

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// CIDRs are the ranges that a cluster's pod networks are cut from.
type CIDRs []netip.Prefix

// ParseCIDRs reads the value of --cluster-cidr: one range, or one of each IP family.
func ParseCIDRs(text string) (CIDRs, error) {
	var ranges CIDRs
	for part := range strings.SplitSeq(text, ",") {
		prefix, err := netip.ParsePrefix(strings.TrimSpace(part))
		if err != nil {
			return nil, fmt.Errorf("%q is not a CIDR such as 10.244.0.0/16", part)
		}
		if slices.ContainsFunc(ranges, func(other netip.Prefix) bool { return other.Addr().Is4() == prefix.Addr().Is4() }) {
			return nil, fmt.Errorf("%s is a second range of its IP family", prefix)
		}
		ranges = append(ranges, prefix.Masked())
	}
	return ranges, nil
}

// Cover reports whether the whole network lies inside one of the ranges.
func (c CIDRs) Cover(network netip.Prefix) bool {
	return slices.ContainsFunc(c, func(r netip.Prefix) bool { return r.Bits() <= network.Bits() && r.Contains(network.Addr()) })
}
