package routes

import (
	"net/netip"
	"testing"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/stretchr/testify/assert"

	"github.com/mooring-project/mooring/pkg/aws/internal/awsapi"
)

func TestWithNoInstanceListedOnlyADeadRouteToOneIsOurs(t *testing.T) {
	table, network := &Table{cloud: &awsapi.Cloud{ClusterID: "prod"}}, netip.MustParsePrefix("10.244.1.0/24")
	for name, c := range map[string]struct {
		route   ec2types.Route
		foreign bool
	}{
		"an instance that is gone":   {ec2types.Route{InstanceId: new("i-1"), State: ec2types.RouteStateBlackhole}, false},
		"a NAT gateway that is gone": {ec2types.Route{NatGatewayId: new("nat-1"), State: ec2types.RouteStateBlackhole}, true},
		"an interface that answers":  {ec2types.Route{NetworkInterfaceId: new("eni-1"), State: ec2types.RouteStateActive}, true},
	} {
		snap := &snapshot{owned: true, routes: map[netip.Prefix]ec2types.Route{network: c.route}}
		assert.Equal(t, c.foreign, table.describe(snap, network, nil).Foreign != "", name)
	}
}
