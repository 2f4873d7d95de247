package loadbalancer

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/mooring-project/mooring/pkg/scope"
)

// addRules describes the rules that are parts, and those that keep a security group from being deleted.
func (d description) addRules(attached map[string][]*scope.Resource) {
	byName := d.networksByName()
	marked := markedRules{byPort: map[portKey][]rule{}, unmarked: map[portKey][]rule{}, groups: map[string][]string{}}
	for _, id := range sortedKeys(d.rules) {
		switch r := d.rules[id]; {
		case r.fromGroup():
			d.addGroupRule(r, attached[r.source])
		case d.config.LeaveNodeGroups:
		case r.balancer() != "":
			d.addNetworkRule(r, byName[r.balancer()])
			marked.add(r)
		case r.description == markMTU && r.permission == pathMTU(r.group, r.source):
			d.addPart(r, d.nodeGroups.Has(r.group))
		case r.from == r.to:
			marked.addUnmarked(r)
		}
	}
	for id, group := range d.groups {
		for _, r := range rulesIn(id, group.IpPermissionsEgress) {
			d.addBlocker(r.id()+"/egress", r)
		}
	}
	for arn := range d.network {
		d.addRuleUses(arn, marked)
	}
}

// networksByName includes the load balancers that are too new to be listed, whose ARNs end in NAME/ID.
func (d description) networksByName() map[string]string {
	byName := map[string]string{}
	for arn, r := range d.resources {
		if lb := d.network[arn]; lb != nil {
			byName[aws.ToString(lb.LoadBalancerName)] = arn
		} else if r.Kind == kindNetwork {
			byName[path.Base(path.Dir(arn))] = arn
		}
	}
	return byName
}

func (d description) addPart(r rule, ours bool) *scope.Resource {
	part := &scope.Resource{ID: r.id(), Kind: kindRule, Stampless: true}
	if ours {
		part.Cluster = d.cluster
	}
	d.resources[part.ID] = part
	return part
}

// addBlocker describes somebody else's rule, if it refers to a group that may be deleted.
func (d description) addBlocker(id string, r rule) {
	if source := d.resources[r.source]; source != nil && source.Cluster != "" && source.Foreign == "" && r.source != r.group {
		d.resources[id] = &scope.Resource{ID: id, Kind: kindRule, Uses: []string{r.source}}
	}
}

func (d description) addNetworkRule(r rule, balancer string) {
	if balancer == "" && d.names.Has(r.balancer()) && d.classic[r.balancer()] == nil {
		return // Its load balancer is in another VPC.
	}
	part := d.addPart(r, d.nodeGroups.Has(r.group))
	switch {
	case balancer != "":
		part.Follows = balancer
	case part.Cluster != "" && r.forClients():
		part.Clue = clientRuleClue(r)
	default:
		part.Clue = clueBalancer + r.balancer()
	}
}

// addGroupRule describes a rule whose source is a security group. Ours let a classic load balancer reach the Nodes.
func (d description) addGroupRule(r rule, balancers []*scope.Resource) {
	var part *scope.Resource
	switch {
	case d.config.LeaveNodeGroups || r.protocol != allProtocols:
	case d.isForManagedGroup(r):
		part = d.addPart(r, true)
		part.Follows = cmp.Or(classicOwning(d.resources[r.source], balancers), r.source)
	case d.isForSuppliedGroup(r):
		part = d.addPart(r, true)
	}
	if part == nil {
		d.addBlocker(r.id(), r)
		return
	}
	if r.source != r.group {
		part.Uses = []string{r.source}
	}
	for _, lb := range balancers {
		if lb.ID != part.Follows {
			lb.Uses = append(lb.Uses, part.ID)
		}
	}
}

func (d description) isForManagedGroup(r rule) bool {
	source := d.resources[r.source]
	written := r.description == markClassic+d.cluster || r.description == "" && d.nodeGroups.Has(r.group)
	return written && source != nil && source.Cluster != "" && source.Foreign == "" && r.source != r.group &&
		strings.HasPrefix(aws.ToString(valueOf(d.groups[r.source]).GroupName), classicGroupPrefix)
}

// isForSuppliedGroup takes an unmarked rule only for ElbSecurityGroup. For any
// other group it may be the operator's, such as the control plane's way to the Nodes.
func (d description) isForSuppliedGroup(r rule) bool {
	return r.description == markClassic+d.cluster ||
		r.description == "" && r.source == d.config.ClassicGroup && r.source != r.group && d.nodeGroups.Has(r.group)
}

// classicOwning returns the id of the classic load balancer that a group was made for, if that has it attached.
func classicOwning(group *scope.Resource, balancers []*scope.Resource) string {
	for _, lb := range balancers {
		sameService := lb.NamedAfter == group.NamedAfter || lb.Stamp.OwnerUID != "" && lb.Stamp.OwnerUID == group.Stamp.OwnerUID
		if lb.Kind == kindClassic && sameService && (lb.Cluster != "" || lb.Clue != "") {
			return lb.ID
		}
	}
	return ""
}

type portKey struct {
	protocol string
	port     int32
}

// markedRules indexes the rules that name a network load balancer.
type markedRules struct {
	byPort map[portKey][]rule
	// unmarked are the operators' rules for one port. They are no parts, but take the place of ours.
	unmarked map[portKey][]rule
	// groups lists the security groups that have a rule for each load balancer.
	groups map[string][]string
}

func (m markedRules) add(r rule) {
	m.byPort[portKey{r.protocol, r.from}] = append(m.byPort[portKey{r.protocol, r.from}], r)
	m.groups[r.balancer()] = append(m.groups[r.balancer()], r.group)
}

func (m markedRules) addUnmarked(r rule) {
	m.unmarked[portKey{r.protocol, r.from}] = append(m.unmarked[portKey{r.protocol, r.from}], r)
}

// addRuleUses records the rules that a network load balancer relies on although
// they do not name it. AWS holds a permission once, under its first description.
func (d description) addRuleUses(arn string, marked markedRules) {
	lb, name := d.resources[arn], aws.ToString(d.network[arn].LoadBalancerName)
	var needed, standIns []rule
	for _, id := range lb.Uses {
		if group := d.targetGroups[id]; group != nil {
			needed = append(needed, d.rulesServing(name, group, marked.byPort)...)
			for _, protocol := range transports(string(group.Protocol)) {
				standIns = append(standIns, marked.unmarked[portKey{protocol, aws.ToInt32(group.Port)}]...)
			}
		}
	}
	// Clusters in one VPC use the same node ports, so a rule counts only where the load balancer's Nodes are.
	homes, mayBeOurs := marked.groups[name], lb.Foreign == "" && (lb.Cluster != "" || lb.Clue != "")
	for _, r := range slices.Concat(needed, standIns) {
		if slices.Contains(homes, r.group) || len(homes) == 0 && mayBeOurs {
			lb.Uses = append(lb.Uses, d.partsBehind(r, name)...)
		}
	}
	slices.Sort(lb.Uses)
	lb.Uses = slices.Compact(lb.Uses)
}

// partsBehind returns what a load balancer needs along with a rule: that rule if it is another's, and its clients' path-MTU rule.
func (d description) partsBehind(r rule, balancer string) []string {
	var ids []string
	if r.balancer() != "" && r.balancer() != balancer {
		ids = append(ids, r.id())
	}
	if mtu := pathMTU(r.group, r.source).id(); !strings.HasPrefix(r.description, markHealth) && d.resources[mtu] != nil {
		ids = append(ids, mtu)
	}
	return ids
}

// rulesServing returns the marked rules for a target group's ports. Another's
// client rule counts only where the load balancer has none of its own, or a
// leftover for a node port that was reused would keep it open for good. One
// whose load balancer is gone always counts: the Service revokes it if unwanted.
func (d description) rulesServing(balancer string, group *elbv2types.TargetGroup, marked map[portKey][]rule) []rule {
	var serving []rule
	for _, protocol := range transports(string(group.Protocol)) {
		rules := marked[portKey{protocol, aws.ToInt32(group.Port)}]
		for _, r := range rules {
			hasOwn := slices.ContainsFunc(rules, func(own rule) bool { return own.group == r.group && own.description == markClient+balancer })
			if r.balancer() == balancer || !hasOwn || r.forClients() && !d.names.Has(r.balancer()) {
				serving = append(serving, r)
			}
		}
	}
	for _, r := range marked[portKey{"tcp", checkedPort(aws.ToString(group.HealthCheckPort), aws.ToInt32(group.Port))}] {
		if strings.HasPrefix(r.description, markHealth) {
			serving = append(serving, r)
		}
	}
	return serving
}

// checkedPort resolves a health check's port, which is a number or else stands for the node port.
func checkedPort(port string, nodePort int32) int32 {
	if number, err := strconv.ParseInt(port, 10, 32); err == nil {
		return int32(number)
	}
	return nodePort
}

// transports returns EC2's names for the protocols under a listener's.
func transports(protocol string) []string {
	switch protocol {
	case udp:
		return []string{"udp"}
	case tcpAndUDP:
		return []string{"tcp", "udp"}
	}
	return []string{"tcp"}
}
