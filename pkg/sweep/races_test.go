package sweep_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mooring-project/mooring/pkg/scope"
	"github.com/mooring-project/mooring/pkg/sweep"
)

// busyCloud lets a test act in the middle of a sweep.
type busyCloud struct {
	toyCloud
	onList, onDelete func()
	examineErr       error
	locks            sweep.Locks
}

func newBusyCloud(resources ...scope.Resource) *busyCloud {
	return &busyCloud{toyCloud: toyCloud{resources: resources}, onList: func() {}, onDelete: func() {}}
}

func (c *busyCloud) List(ctx context.Context, s scope.Scope) (*scope.Listing, error) {
	c.onList()
	return c.toyCloud.List(ctx, s)
}

func (c *busyCloud) Delete(ctx context.Context, batch []scope.Owned) map[string]error {
	c.onDelete()
	return c.toyCloud.Delete(ctx, batch)
}

func (c *busyCloud) Examine(context.Context, []string) (map[string]string, error) {
	return nil, c.examineErr
}

func (c *busyCloud) engine() sweep.Engine {
	return sweep.Engine{Scope: prodScope, Inventory: c, Owners: c, Locks: &c.locks}
}

// A plan is also what an audit shows, and there no second reading puts it right.
func TestAnOwnerMadeDuringTheListingIsLiveInThePlan(t *testing.T) {
	c := newBusyCloud()
	// Each listing is overtaken by another Service and its part.
	c.onList = func() {
		c.resources = onePartEach(len(c.resources)+1, "web-", partOf)
		c.owners = map[scope.OwnerKey]sweep.Owner{}
		for _, r := range c.resources {
			c.owners[r.Owner] = sweep.Owner{UID: r.Stamp.OwnerUID}
		}
	}
	plan, err := c.engine().Plan(t.Context(), sweep.Policy{})
	require.NoError(t, err)
	require.NotEmpty(t, plan.Items)
	assert.Empty(t, plan.Remaining())
}

func TestOneReadingOfTheOwnersCoversAtMost500Deletions(t *testing.T) {
	c := newBusyCloud(onePartEach(501, "web-", partOf)...)
	c.onDelete = func() {
		c.owners = map[scope.OwnerKey]sweep.Owner{}
		for _, r := range c.resources {
			c.owners[r.Owner] = sweep.Owner{UID: r.Stamp.OwnerUID}
		}
	}
	_, err := c.engine().Run(t.Context(), sweep.Policy{MaxDeletions: new(501)})
	require.NoError(t, err)
	assert.Len(t, c.deleted, 500)
}

func TestAProofThatLapsesBeforeTheDeletionSparesThePart(t *testing.T) {
	front, stray := unstampedPartOf("web", "front"), unstampedPartOf("old", "stray")
	front.Addresses, front.Members, stray.Members = []string{"192.0.2.1"}, []string{"stranger"}, []string{"node"}
	c := newBusyCloud(front, stray)
	c.owners = withWeb(sweep.Owner{Released: "is not of type LoadBalancer", Published: front.Addresses}).Owners
	plan, err := c.engine().Plan(t.Context(), sweep.Policy{})
	require.NoError(t, err)
	require.Len(t, plan.With(sweep.Planned), 2)

	c.owners = nil
	require.NoError(t, c.engine().Apply(t.Context(), plan))
	assert.Equal(t, []string{"stray"}, c.deleted)
}

func TestNothingIsDeletedWhileProtectionCannotBeRead(t *testing.T) {
	front := partOf("web", "front")
	front.MayBeProtected = true
	c := newBusyCloud(front)
	c.examineErr = errors.New("throttled")
	_, err := c.engine().Run(t.Context(), sweep.Policy{})
	assert.ErrorIs(t, err, c.examineErr)
	assert.Empty(t, c.deleted)
}

func TestASweepLeavesWhatAReconcileHoldsOrHasHeld(t *testing.T) {
	for name, want := range map[string]struct {
		building, finished bool
		deleted            []string
	}{
		"updating": {false, false, []string{"other", "shared"}},
		"updated":  {false, true, []string{"other", "shared"}},
		"building": {true, false, []string{"other"}},
		"built":    {true, true, []string{"other"}},
	} {
		c := newBusyCloud(partOf("web", "front"), partOf("other", "other"), partOf("", "shared"))
		lock := c.locks.Lock
		if want.building {
			lock = c.locks.LockToBuild
		}
		c.onList = func() {
			unlock, err := lock(t.Context(), webKey)
			require.NoError(t, err)
			if want.finished {
				unlock()
			}
		}
		_, err := c.engine().Run(t.Context(), sweep.Policy{})
		require.NoError(t, err, name)
		assert.ElementsMatch(t, want.deleted, c.deleted, name)
	}
}

func TestAReconcileWaitsForTheDeletionOfWhatItMayUse(t *testing.T) {
	for owner, waits := range map[string]bool{"web": true, "": true, "other": false} {
		synctest.Test(t, func(t *testing.T) {
			c := newBusyCloud(partOf(owner, "orphan"))
			c.onDelete = func() {
				ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
				defer cancel()
				_, err := c.locks.LockToBuild(ctx, webKey)
				assert.Equal(t, waits, errors.Is(err, context.DeadlineExceeded), "while a part of %q is deleted", owner)
			}
			_, err := c.engine().Run(t.Context(), sweep.Policy{})
			require.NoError(t, err)
			assert.Len(t, c.deleted, 1)
		})
	}
}
