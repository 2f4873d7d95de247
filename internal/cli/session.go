package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mooring-project/mooring/internal/cluster"
	"github.com/mooring-project/mooring/pkg/scope"
	"github.com/mooring-project/mooring/pkg/sweep"
)

// deadClusterTimeout is how long a command that needs no cluster waits for one.
const deadClusterTimeout = 5 * time.Second

// session is a command's hold on a cloud.
type session struct {
	*app
	engine sweep.Engine
	// owners is zero where the command needs no cluster.
	owners cluster.Source
}

// openCluster prepares a command that judges the cloud against a running cluster.
func (a *app) openCluster(ctx context.Context) (*session, error) {
	backend, named, err := a.openBackend(ctx)
	if err != nil {
		return nil, err
	}
	client, err := a.connect(a.flags.kube, 0)
	if err != nil {
		return nil, err
	}
	defer a.console.Busy("Reaching the cluster")()
	uid, err := cluster.UID(ctx, client)
	if err != nil {
		return nil, err
	}
	inventory, err := backend.Inventory(ctx, client)
	if err != nil {
		return nil, err
	}
	owners := cluster.Source{Client: client, ServedElsewhere: backend.ServedElsewhere, Unstamped: uid == ""}
	return &session{app: a, owners: owners, engine: sweep.Engine{Scope: named.WithUID(uid), Inventory: inventory, Owners: owners}}, nil
}

// openCloud prepares a command that needs no cluster. If there is one, the back end may read credentials from it.
func (a *app) openCloud(ctx context.Context) (*session, error) {
	backend, named, err := a.openBackend(ctx)
	if err != nil {
		return nil, err
	}
	client, err := a.connect(a.flags.kube, deadClusterTimeout)
	if err != nil && !errors.Is(err, errNoKubeconfig) {
		a.console.Warn("going on without the cluster: " + err.Error())
	}
	defer a.console.Busy("Reading the credentials")()
	inventory, err := backend.Inventory(ctx, client)
	if err != nil {
		return nil, err
	}
	return &session{app: a, engine: sweep.Engine{Scope: named, Inventory: inventory}}, nil
}

func (s *session) list(ctx context.Context) (*scope.Listing, error) {
	defer s.console.Busy("Listing the cloud")()
	listing, err := s.engine.Inventory.List(ctx, s.engine.Scope)
	if err != nil {
		return nil, fmt.Errorf("listing the cloud: %w", err)
	}
	for _, gap := range listing.Gaps() {
		s.console.Warn("the listing may be incomplete: " + gap)
	}
	return listing, nil
}

func (s *session) judge(ctx context.Context, listing *scope.Listing, policy sweep.Policy) (*sweep.Plan, error) {
	defer s.console.Busy("Judging the objects")()
	policy.Now = s.now()
	return s.engine.Judge(ctx, listing, policy)
}

// survey lists and judges.
func (s *session) survey(ctx context.Context, policy sweep.Policy) (*sweep.Plan, error) {
	listing, err := s.list(ctx)
	if err != nil {
		return nil, err
	}
	return s.judge(ctx, listing, policy)
}
