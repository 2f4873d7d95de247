package ccm

import (
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheBackEndGetsTheClusterCIDROnlyWhereRoutesAreServed(t *testing.T) {
	for flag, ranges := range map[string]int{
		"--configure-cloud-routes=true": 2, "--controllers=route": 2,
		"--configure-cloud-routes=false": 0, "--controllers=*,-route": 0, "--controllers=*,-node-route-controller": 0, "--cluster-cidr=": 0,
	} {
		o, err := newOptions()
		require.NoError(t, err)
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		for _, section := range o.flags().FlagSets {
			flags.AddFlagSet(section)
		}
		require.NoError(t, flags.Parse([]string{"--cluster-cidr=10.244.0.0/16,fd00::/48", flag}))
		assert.Len(t, o.cloudOptions().ClusterCIDRs, ranges, flag)
	}
}

func TestABadClusterCIDRIsRefused(t *testing.T) {
	o, err := newOptions()
	require.NoError(t, err)
	o.framework.KubeCloudShared.ClusterCIDR, o.framework.KubeCloudShared.ConfigureCloudRoutes = "10.244.0.0", true
	assert.ErrorContains(t, o.validate(), "--cluster-cidr")
}
