package nsxt

import (
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/vmware/vsphere-automation-sdk-go/services/nsxt/model"
)

// TypeRoute is a static route of a Tier-1 gateway.
const TypeRoute Type = "StaticRoutes"

const routesSegment = "/static-routes"

// Route sends a network's traffic to its next hops.
type Route struct {
	Network string
	// NextHops has an empty address for a hop that is an interface or a discard.
	NextHops []string
}

// Routes is the collection of one Tier-1 gateway's static routes.
func Routes(tier1ID string) Collection { return Collection(Tier1s.Path(tier1ID) + routesSegment) }

// tier1ID is the gateway whose routes this collection holds, or "" for any other collection.
func (c Collection) tier1ID() string {
	rest, underGateways := strings.CutPrefix(string(c), Tier1s.Path(""))
	id, isRoutes := strings.CutSuffix(rest, routesSegment)
	if !underGateways || !isRoutes || !validID(id) {
		return ""
	}
	return id
}

// route leaves next_hops in f, so that a hop's settings last as long as the hops do.
func (d *decoder) route(f fields) Route {
	r := Route{Network: d.text(f, "network")}
	for _, address := range hopAddresses(f) {
		r.NextHops = append(r.NextHops, d.intern(address))
	}
	return r
}

func (r Route) encode(f fields) {
	f.setText("network", r.Network)
	if !slices.Equal(hopAddresses(f), r.NextHops) {
		f["next_hops"] = array(r.NextHops, func(address string) string { return fields{"ip_address": quote(address)}.String() })
	}
}

func hopAddresses(f fields) []string {
	var addresses []string
	for _, hop := range elements(gjson.Parse(f["next_hops"])) {
		addresses = append(addresses, hop.Get("ip_address").Str)
	}
	return addresses
}

// RouteRealized asks once whether a route is in force. failure is NSX's reason once it has given up.
func (c *Client) RouteRealized(ctx context.Context, path string) (realized bool, failure string, err error) {
	entities, err := c.realizedEntities(ctx, Object{Type: TypeRoute, Path: path})
	for _, entity := range entities {
		switch entity.Get("state").Str {
		case model.GenericPolicyRealizedResource_STATE_REALIZED:
			realized = true
		case model.GenericPolicyRealizedResource_STATE_ERROR:
			return false, failureOf(entity), nil
		}
	}
	return realized, "", err
}
