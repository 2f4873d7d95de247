package routes

import (
	"testing"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/stretchr/testify/assert"
)

func TestRoutesThatAGatewayOrARouteServerPropagatesAreOutOfScope(t *testing.T) {
	for origin, want := range map[ec2types.RouteOrigin]bool{"CreateRoute": true, "EnableVgwRoutePropagation": false, "Advertisement": false} {
		assert.Equal(t, want, static(ec2types.Route{Origin: origin}), origin)
	}
}
