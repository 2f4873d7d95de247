package cloud_test

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mooring-project/mooring/pkg/cloud"
)

func TestOnlyWholeNetworksAreCovered(t *testing.T) {
	ranges, err := cloud.ParseCIDRs(" 10.244.0.1/16, FD00::/48")
	require.NoError(t, err)
	for network, covered := range map[string]bool{
		"10.244.3.0/24": true, "fd00:0:0:1::/64": true, "10.244.0.0/15": false, "10.245.0.0/24": false, "0.0.0.0/0": false, "::/0": false,
	} {
		assert.Equal(t, covered, ranges.Cover(netip.MustParsePrefix(network)), network)
	}
}

func TestBadClusterCIDRsAreRefused(t *testing.T) {
	for _, text := range []string{"", "10.244.0.0", "10.244.0.0/33", "10.244.0.0/16,", "10.244.0.0/16,10.245.0.0/16"} {
		_, err := cloud.ParseCIDRs(text)
		assert.Error(t, err, text)
	}
}
