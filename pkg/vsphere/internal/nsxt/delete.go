package nsxt

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/mooring-project/mooring/internal/batch"
)

const maxDeleteObjects = 500

// Delete removes objects by Type and Path, and returns the failures by path.
// One that is already gone is no failure, and nothing in use is forced out.
// One whose Revision is set, and is no longer current, fails with ErrConflict.
//
// Types go one after another, users first, and a failure holds nothing back.
// NSX does not know that a virtual server uses an allocation, so pass an
// allocation only once its virtual servers are gone.
func (c *Client) Delete(ctx context.Context, objects []Object) map[string]error {
	failures := map[string]error{}
	byType := map[Type][]node{}
	for _, o := range objects {
		if n, err := deleteNode(o); err != nil {
			failures[o.Path] = err
		} else {
			byType[o.Type] = append(byType[o.Type], n)
		}
	}
	for _, k := range kinds {
		nodes := byType[k.Type]
		for i, err := range c.deletes[k.Type].Do(ctx, nodes...) {
			// The batcher splits on these errors, so here they are about this object alone.
			gone := errors.Is(err, ErrNotFound) || errors.Is(err, ErrAwaitingPurge)
			if err != nil && !gone {
				failures[nodes[i].path] = fmt.Errorf("deleting %s: %w", printable(nodes[i].path), err)
			}
		}
	}
	return failures
}

func (c *Client) newDeleteBatcher(window time.Duration) *batch.Batcher[node] {
	return batch.New(batch.Options[node]{
		Send: func(ctx context.Context, nodes func() []node) error {
			op := operation{name: "delete", repeatable: true}
			check := !slices.ContainsFunc(nodes(), func(n node) bool { return n.anyRevision })
			err := c.patch(ctx, op, check, nodes)
			// After a lost reply every revision names a missing object, and halving would find each in turn.
			var status *statusError
			if check && errors.Is(err, ErrConflict) && errors.As(err, &status) && status.status == http.StatusNotFound {
				return c.patch(ctx, op, false, nodes)
			}
			return err
		},
		Split:       isRefusal,
		Window:      window,
		Limit:       batch.Cost{Count: maxDeleteObjects},
		Concurrency: concurrentBatches,
	})
}
