package cli

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/mooring-project/mooring/internal/cli/terminal"
	"github.com/mooring-project/mooring/pkg/scope"
)

// group is the objects under a cluster name that have one cluster's stamp, or none.
type group struct {
	ClusterUID types.UID `json:"clusterUID"`
	Objects    int       `json:"objects"`
	Owners     []string  `json:"owners"`
}

// groupsOf leaves out what is not provably a part that Mooring creates, as no flag could choose it,
// and what has no stamp of its own.
func groupsOf(listing *scope.Listing) []group {
	members := map[types.UID][]*scope.Resource{}
	for _, r := range listing.All() {
		if r.Foreign == "" && !r.Stampless {
			members[r.Stamp.ClusterUID] = append(members[r.Stamp.ClusterUID], r)
		}
	}
	var groups []group
	for _, uid := range slices.Sorted(maps.Keys(members)) {
		owners := sets.New[string]()
		for _, r := range members[uid] {
			owners.Insert(terminal.Clean(r.Owner.String()))
		}
		groups = append(groups, group{ClusterUID: uid, Objects: len(members[uid]), Owners: sets.List(owners.Delete(""))})
	}
	return groups
}

func hasGroup(groups []group, uid types.UID) bool {
	return slices.ContainsFunc(groups, func(g group) bool { return g.ClusterUID == uid })
}

func (g group) contents() string {
	if len(g.Owners) == 0 {
		return terminal.Count(g.Objects, "shared object")
	}
	return fmt.Sprintf("%s, for %s", terminal.Count(g.Objects, "object"), terminal.Some(g.Owners))
}

// noSuchStamp says that a UID matches nothing, and which ones would.
func noSuchStamp(uid, ours types.UID, groups []group) string {
	message := fmt.Sprintf("no part under this name is stamped by cluster %s", uid)
	for _, g := range groups {
		switch g.ClusterUID {
		case "":
			message += fmt.Sprintf("; no stamp is on %s", g.contents())
		case ours:
			message += fmt.Sprintf("; this cluster, %s, has %s", ours, g.contents())
		default:
			message += fmt.Sprintf("; cluster %s has %s", g.ClusterUID, g.contents())
		}
	}
	return terminal.Clean(message)
}
