package loadbalancer

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/mooring-project/mooring/pkg/aws/internal/tags"
)

const (
	// tagBorrowed lists digests of the groups and ranges of the client rules that a network load
	// balancer needs, but that name another which had the node port before. AWS holds a permission
	// once, so nothing else tells them from that one's leftovers, or from another cluster's rules.
	tagBorrowed = "mooring.dev/borrowed-rules"
	// maxDigests fit in a tag's value.
	maxDigests = 256 / digestLength
)

// planBorrowing notes the tag that the load balancer must have before it relies on another's rules.
func (n *networkPass) planBorrowing() error {
	groups, sources := sets.New[string](), sets.New[string]()
	want := n.networkRules(n.subnetIDs, n.dualStack)
	for _, group := range n.nodes.ids {
		for _, r := range want(group) {
			if lender := n.snap.rules[r.id()].balancer(); r.forClients() && lender != "" && lender != n.name() {
				groups.Insert(r.group)
				sources.Insert(r.source)
			}
		}
	}
	if listed := slices.Concat(sets.List(groups), sets.List(sources)); len(listed) > 0 {
		n.frontTags = tags.Map{tagBorrowed: strings.Join(convert(listed[:min(len(listed), maxDigests)], digest), "")}
	}
	return nil
}

// borrows reports whether a load balancer's tags list a security group or a range.
func (d description) borrows(arn, groupOrRange string) bool {
	return hasDigest(d.tags[arn][tagBorrowed], groupOrRange)
}
