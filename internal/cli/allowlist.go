package cli

import (
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/mooring-project/mooring/internal/cli/terminal"
	"github.com/mooring-project/mooring/pkg/scope"
)

// allowlist maps the ids that may be changed to when their objects were
// created. A zero time allows whichever object has the id.
type allowlist map[string]time.Time

func allowlistOf(entries []entry) allowlist {
	allowed := allowlist{}
	for _, e := range entries {
		allowed[e.ID] = e.Created
	}
	return allowed
}

// within returns the allowed ids of a listing, and warns of those that another object has taken since.
func (a allowlist) within(listing *scope.Listing, c *terminal.Console) sets.Set[string] {
	ids := sets.New[string]()
	for _, r := range listing.All() {
		switch created, listed := a[r.ID]; {
		case !listed:
		case created.IsZero() || created.Equal(r.Created):
			ids.Insert(r.ID)
		default:
			c.Warn("leaving " + r.ID + ": the object that the plan has under this id was created at another time")
		}
	}
	return ids
}
