package loadbalancer

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/mooring-project/mooring/internal/cluster"
	"github.com/mooring-project/mooring/pkg/scope"
	"github.com/mooring-project/mooring/pkg/vsphere/internal/nsxt"
)

const healthPath = "/healthz"

// difference is what must change for NSX to serve a Service.
type difference struct {
	// writes go in one transaction, so a restricted port never exists without its access list.
	writes []nsxt.Object
	// allocationTags go apart, because NSX may refuse to change an allocation.
	allocationTags []nsxt.Object
	// surplus are the paths of the parts to delete afterwards.
	surplus []string

	creates bool
	// functional is false when the writes change nothing but tags.
	functional bool
	// replacedACL is the group of an operator's access list that the writes replace.
	replacedACL string
}

func (d difference) empty() bool {
	return len(d.writes)+len(d.allocationTags)+len(d.surplus) == 0
}

// differ shapes each part as it should be, and notes the ones that differ.
type differ struct {
	target
	difference
	placement     placement
	lbServicePath string
	members       []nsxt.Member
	sources       []string
	used          sets.Set[string]
}

// diff compares a Service, at a known address, with its parts.
func (t target) diff(p placement, lbService nsxt.Object) (difference, error) {
	sources, err := t.enforceableRanges(p.address, lbService)
	if err != nil {
		return difference{}, err
	}
	d := &differ{
		target: t, placement: p, lbServicePath: lbService.Path, sources: sources,
		members: membersFor(t.clusterName(), t.view.Service, t.nodes), used: sets.New[string](),
	}
	if p.allocation != nil {
		d.used.Insert(p.allocation.Path)
		if p.allocation.Revision != nil {
			d.retag(p.allocation)
		}
	}
	groupPath, persistencePath := d.group(), d.persistence()
	for _, port := range t.spec.ports {
		if err := d.virtualServer(port, groupPath, persistencePath); err != nil {
			return difference{}, err
		}
	}
	for _, part := range t.parts {
		if !d.used.Has(part.Path) {
			d.discard(part)
		}
	}
	return d.difference, nil
}

// existing returns the part that does a job, preferring one that is already wired in.
func (d *differ) existing(kind nsxt.Type, role string, wired func(*nsxt.Object) bool) *nsxt.Object {
	return d.parts.where(func(o *nsxt.Object) bool { return o.Type == kind && roleOf(o) == role }).prefer(wired)
}

// begin returns a copy of the current part to shape, or a new one.
func (d *differ) begin(current *nsxt.Object, kind nsxt.Type, collection nsxt.Collection, port string) nsxt.Object {
	if current != nil {
		return *current
	}
	return d.newPart(kind, collection, port, d.snap.taken)
}

// finish tags a shaped part, notes it if it differs, and returns its path.
func (d *differ) finish(current *nsxt.Object, wanted nsxt.Object, tags map[string]string) string {
	d.used.Insert(wanted.Path)
	changed := current == nil || !reflect.DeepEqual(*current, wanted)
	d.creates, d.functional = d.creates || current == nil, d.functional || changed
	d.tag(&wanted, tags)
	if changed || !slices.Equal(current.Tags, wanted.Tags) {
		d.writes = append(d.writes, wanted)
	}
	return wanted.Path
}

func (d *differ) retag(current *nsxt.Object) {
	wanted := *current
	d.tag(&wanted, nil)
	d.noteTags(current, wanted)
}

func (d *differ) noteTags(current *nsxt.Object, wanted nsxt.Object) {
	switch {
	case slices.Equal(current.Tags, wanted.Tags):
	case wanted.Type == nsxt.TypeAllocation:
		d.allocationTags = append(d.allocationTags, wanted)
	default:
		d.writes = append(d.writes, wanted)
	}
}

// discard first stamps a part as the Service's own and not retained, and closes
// its port. If the deletion then fails, the sweeper can finish it.
func (d *differ) discard(part *nsxt.Object) {
	stamp := d.view.Stamp(stampOf(part))
	// A predecessor's address stays retained until some Service takes it over.
	unclaimed := part.Type == nsxt.TypeAllocation && isRetained(part) && stampOf(part).OwnerUID != d.view.Service.UID
	wanted := *part
	if stamp.Retention != scope.RetainedByOperator && !unclaimed {
		stamp.Retention = scope.NotRetained
		wanted.Tags = withStamp(part.Tags, stamp)
		d.surplus = append(d.surplus, part.Path)
	}
	switch {
	case part.Protected:
	case part.VirtualServer.Enabled:
		wanted.VirtualServer.Enabled = false
		d.writes, d.functional = append(d.writes, wanted), true
	default:
		d.noteTags(part, wanted)
	}
}

func (d *differ) inUse(o *nsxt.Object) bool { return len(d.snap.listing.Users(o.Path)) > 0 }

func (d *differ) group() string {
	if len(d.sources) == 0 {
		return ""
	}
	current := d.existing(nsxt.TypeGroup, cluster.RoleSourceRanges, d.inUse)
	group := d.begin(current, nsxt.TypeGroup, nsxt.Groups, "")
	assign(&group.Group.Addresses, d.sources)
	return d.finish(current, group, nil)
}

func (d *differ) persistence() string {
	if d.spec.affinitySeconds == 0 {
		return ""
	}
	current := d.existing(nsxt.TypePersistence, cluster.RoleAffinity, d.inUse)
	profile := d.begin(current, nsxt.TypePersistence, nsxt.PersistenceProfiles, "")
	profile.Persistence.TimeoutSeconds = d.spec.affinitySeconds
	return d.finish(current, profile, nil)
}

func (d *differ) virtualServer(port v1.ServicePort, groupPath, persistencePath string) error {
	role := cluster.PortRole(port)
	current := d.existing(nsxt.TypeVirtualServer, role, func(o *nsxt.Object) bool { return serverAddress(o) == d.placement.address })
	o := d.begin(current, nsxt.TypeVirtualServer, nsxt.VirtualServers, role)
	server := &o.VirtualServer
	var err error
	if server.AppProfilePath, err = d.appProfile(port, server.AppProfilePath); err != nil {
		return err
	}
	if serverAddress(&o) != d.placement.address {
		server.Address = d.placement.address
	}
	server.Enabled, server.LBServicePath = true, d.lbServicePath
	server.PoolPath = d.pool(port, server.PoolPath)
	assign(&server.Ports, []string{strconv.Itoa(int(port.Port))})
	assign(&server.MemberPorts, []string{strconv.Itoa(int(port.NodePort))})
	// An access list or a persistence profile that an operator attached stays unless the Service brings its own.
	if persistencePath != "" || d.ours(server.PersistencePath) {
		server.PersistencePath = persistencePath
	}
	server.AccessList = d.accessList(server.AccessList, groupPath)

	tags := map[string]string{tagPort: role, tagIPPool: d.placement.poolID, tagClass: d.placement.class}
	if d.placement.ignoredIP != "" {
		tags[tagIgnoredIP] = d.placement.ignoredIP
	}
	if groupPath != "" {
		tags[tagSourceRanges] = hashRanges(d.sources)
	}
	d.finish(current, o, tags)
	return nil
}

// ours also knows a part by its id, in case its collection can no longer be listed.
func (t target) ours(path string) bool {
	return t.parts.has(path) || t.snap.objects[path] == nil && namedAfter(path) != ""
}

func (d *differ) accessList(current nsxt.AccessList, groupPath string) nsxt.AccessList {
	ours := d.ours(current.GroupPath)
	switch {
	case groupPath != "":
		if current.Enabled && !ours {
			d.replacedACL = current.GroupPath
		}
		return nsxt.AccessList{Enabled: true, Allow: true, GroupPath: groupPath}
	case ours:
		return nsxt.AccessList{}
	}
	return current
}

func (d *differ) appProfile(port v1.ServicePort, current string) (string, error) {
	class, configured := d.config.Classes[d.placement.class]
	if !configured {
		if current != "" {
			return current, nil
		}
		class = d.config.Classes[d.spec.class]
	}
	kind, path, name := nsxt.TypeTCPProfile, class.TCPProfilePath, class.TCPProfileName
	if port.Protocol == v1.ProtocolUDP {
		kind, path, name = nsxt.TypeUDPProfile, class.UDPProfilePath, class.UDPProfileName
	}
	if path != "" {
		return path, nil
	}
	profile, err := d.snap.named(kind, nsxt.AppProfiles, name)
	if err != nil {
		return "", fmt.Errorf("class %q: %w", d.placement.class, err)
	}
	return profile.Path, nil
}

func (d *differ) pool(port v1.ServicePort, wiredPath string) string {
	role := cluster.PortRole(port)
	current := d.existing(nsxt.TypePool, role, func(o *nsxt.Object) bool { return o.Path == wiredPath })
	o := d.begin(current, nsxt.TypePool, nsxt.Pools, role)
	// Changing SNAT changes the path of replies, so a running pool keeps what it has.
	if current == nil {
		o.Pool.SNAT = nsxt.SNATAutoMap
		if d.config.SNATDisabled {
			o.Pool.SNAT = nsxt.SNATDisabled
		}
	}
	o.Pool.Members = mergeMembers(o.Pool.Members, d.members)
	monitors := slices.DeleteFunc(slices.Clone(o.Pool.MonitorPaths), d.ours)
	if monitor := d.monitor(port, o.Pool.MonitorPaths); monitor != "" {
		monitors = append(monitors, monitor)
	}
	assign(&o.Pool.MonitorPaths, monitors)
	return d.finish(current, o, map[string]string{tagPort: role})
}

// monitor asks kube-proxy whether a node has a local endpoint, or else tries a TCP port itself.
func (d *differ) monitor(port v1.ServicePort, wiredPaths []string) string {
	kind, wanted := nsxt.TypeTCPMonitor, nsxt.Monitor{Port: int64(port.NodePort)}
	if d.spec.healthPort != 0 {
		kind, wanted = nsxt.TypeHTTPMonitor, nsxt.Monitor{Port: int64(d.spec.healthPort), RequestURL: healthPath}
	} else if port.Protocol == v1.ProtocolUDP {
		return ""
	}
	role := cluster.PortRole(port)
	current := d.existing(kind, role, func(o *nsxt.Object) bool { return slices.Contains(wiredPaths, o.Path) })
	o := d.begin(current, kind, nsxt.Monitors, role)
	if o.Monitor != wanted {
		o.Monitor = wanted
		o.DisplayName = displayName(fmt.Sprintf("%s:%d", balancerName(d.clusterName(), d.view.Service), wanted.Port))
	}
	return d.finish(current, o, map[string]string{tagPort: role})
}

// assign leaves a list alone if it has these values in any order.
func assign(list *[]string, values []string) {
	if len(*list) != len(values) || !sets.New(*list...).HasAll(values...) {
		*list = values
	}
}
