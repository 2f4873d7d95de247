package nodes

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/vmware/govmomi/vim25/mo"
	"golang.org/x/sync/semaphore"

	"github.com/mooring-project/mooring/pkg/vsphere/internal/vcenter"
)

const (
	// A run of misses reads 1, 16 and then 256 machines at a time.
	growth, maxBatch = 16, 256
	// runGap is the longest pause within a run.
	runGap = 3 * time.Second
	// memory is how long a machine counts as one of the cluster's after it was asked for.
	memory = time.Hour
)

// readAhead caches one set of properties. The framework asks about Nodes one at
// a time, so a run of misses also reads the machines likely to be asked for next.
// A single Node that is polled costs only its own machine.
type readAhead struct {
	client     *vcenter.Client
	properties []string

	// turn guards the rest, and makes concurrent callers wait for one read.
	turn     *semaphore.Weighted
	cached   map[vcenter.Ref]reading
	asked    map[vcenter.Ref]time.Time
	batch    int
	lastUsed time.Time
}

type reading struct {
	began time.Time
	// object is nil if the VM no longer exists.
	object *vcenter.Object[mo.VirtualMachine]
}

func newReadAhead(client *vcenter.Client, properties ...string) *readAhead {
	return &readAhead{
		client: client, properties: slices.Concat(identityProperties, properties),
		turn: semaphore.NewWeighted(1), cached: map[vcenter.Ref]reading{}, asked: map[vcenter.Ref]time.Time{},
	}
}

// get returns nil if the VM no longer exists.
func (r *readAhead) get(ctx context.Context, ref vcenter.Ref, q query, listed index) (*vcenter.Object[mo.VirtualMachine], error) {
	if q.fresh {
		read, err := r.read(ctx, []vcenter.Ref{ref})
		return read[ref].object, err
	}
	if err := r.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer r.turn.Release(1)
	if time.Since(r.lastUsed) > runGap {
		r.batch = 1
	}
	defer func() { r.lastUsed, r.asked[ref] = time.Now(), time.Now() }()
	if r.stale(ref, q.since) {
		read, err := r.read(ctx, r.plan(ref, q.since, listed))
		if err != nil {
			return nil, err
		}
		r.batch = min(r.batch*growth, maxBatch)
		maps.DeleteFunc(r.asked, func(_ vcenter.Ref, at time.Time) bool { return time.Since(at) > memory })
		maps.DeleteFunc(r.cached, func(_ vcenter.Ref, old reading) bool { return time.Since(old.began) > time.Minute })
		maps.Copy(r.cached, read)
	}
	return r.cached[ref].object, nil
}

func (r *readAhead) stale(ref vcenter.Ref, since time.Time) bool {
	return r.cached[ref].began.Before(since)
}

// plan fills a batch with machines that were asked for before, and for a new one with its neighbours too.
func (r *readAhead) plan(ref vcenter.Ref, since time.Time, listed index) []vcenter.Ref {
	likely := slices.Collect(maps.Keys(r.asked))
	if _, known := r.asked[ref]; !known && r.batch > 1 {
		likely = append(likely, listed.around(ref)...)
	}
	refs := []vcenter.Ref{ref}
	for _, other := range likely {
		if len(refs) >= r.batch {
			break
		}
		if r.stale(other, since) && !slices.Contains(refs, other) {
			refs = append(refs, other)
		}
	}
	return refs
}

func (r *readAhead) read(ctx context.Context, refs []vcenter.Ref) (map[vcenter.Ref]reading, error) {
	began := time.Now()
	var objects []vcenter.Object[mo.VirtualMachine]
	err := r.client.Do(ctx, func(s *vcenter.Session) (err error) {
		objects, err = vcenter.Get[mo.VirtualMachine](ctx, s, refs, r.properties...)
		return err
	})
	if err != nil {
		return nil, err
	}
	read := make(map[vcenter.Ref]reading, len(refs))
	for _, ref := range refs {
		read[ref] = reading{began: began}
	}
	for _, object := range objects {
		if config := object.Value.Config; config != nil {
			config.ExtraConfig = cloudInitMetadata(config.ExtraConfig)
		}
		read[object.Ref] = reading{began: began, object: &object}
	}
	return read, nil
}
