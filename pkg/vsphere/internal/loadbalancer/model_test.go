package loadbalancer_test

import (
	"fmt"
	"net/http"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"

	"github.com/mooring-project/mooring/internal/modeltest"
	"github.com/mooring-project/mooring/test/nsxsim"
)

func TestModel(t *testing.T) {
	t.Parallel()
	modeltest.Run(t, modeltest.Config{
		Name: "nsx",
		Clouds: []func(*testing.T) modeltest.Cloud{
			func(t *testing.T) modeltest.Cloud { return observedNSX{newNSX(t)} },
			func(t *testing.T) modeltest.Cloud {
				return observedNSX{newNSX(t, func(o *nsxsim.Options) {
					o.OmitAllocationIP, o.MissingDeleteIs404, o.PartialRollback, o.PageSize = true, true, true, 7
					o.StaleStatus, o.StaleCode = http.StatusBadRequest, 500087
				})}
			},
		},
		Edits:     []func(*v1.Service){switchAffinity},
		Histories: 8, Workers: 12,
	})
}

func switchAffinity(s *v1.Service) {
	if s.Spec.SessionAffinity == v1.ServiceAffinityNone {
		s.Spec.SessionAffinity = v1.ServiceAffinityClientIP
	} else {
		s.Spec.SessionAffinity = v1.ServiceAffinityNone
	}
}

// observedNSX is a modeltest.Cloud.
type observedNSX struct{ *nsx }

func (n observedNSX) Observe() modeltest.State {
	state := modeltest.State{}
	for _, id := range n.IDs() {
		o := n.get(id)
		object := modeltest.Object{
			Tags: o.TagMap(), Settings: fmt.Sprint("revision ", o.Revision), Address: o.Address,
			Uses: append([]string{o.PoolPath, o.LBServicePath, o.PersistencePath}, o.MonitorPaths...),
		}
		if len(o.Ports) > 0 {
			object.Address, object.Listeners = o.IPAddress, []modeltest.Listener{n.listener(o)}
		}
		if o.AccessList != nil {
			object.Uses = append(object.Uses, o.AccessList.GroupPath)
		}
		state[id] = object
	}
	// NSX keeps no link from a virtual server to the allocation of its address.
	for _, allocation := range n.Allocations() {
		for _, server := range n.servers(allocation.Address) {
			object := state[server.Path]
			object.Uses = append(object.Uses, allocation.Path)
			state[server.Path] = object
		}
	}
	return state
}

func (n observedNSX) listener(server nsxsim.Object) modeltest.Listener {
	number := func(texts []string) int32 {
		require.Len(n.t, texts, 1, server.Path)
		port, err := strconv.ParseInt(texts[0], 10, 32)
		require.NoError(n.t, err)
		return int32(port)
	}
	l := modeltest.Listener{
		Port: number(server.Ports), NodePort: number(server.MemberPorts),
		Members: n.get(server.PoolPath).MemberAddresses(), Clients: []string{modeltest.Anywhere},
	}
	if list := server.AccessList; !server.Enabled {
		l.Clients = nil
	} else if list != nil && list.Enabled {
		l.Clients = n.get(list.GroupPath).GroupAddresses
	}
	return l
}
