package volumes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
	"github.com/vmware/govmomi/vslm"
	"golang.org/x/sync/errgroup"

	"github.com/mooring-project/mooring/internal/disks"
	"github.com/mooring-project/mooring/pkg/cloud"
	"github.com/mooring-project/mooring/pkg/vsphere/internal/nodes"
	"github.com/mooring-project/mooring/pkg/vsphere/internal/vcenter"
)

// parallelReads bounds the requests that one reading has open, since vCenter describes disks one by one.
const parallelReads = 8

// site is one vCenter.
type site struct {
	nodes.Site
	tasks func(context.Context, ...vcenter.Ref) (map[vcenter.Ref]types.TaskInfo, error)
	// paths holds the file of each disk that was looked at for an in-tree volume.
	paths sync.Map
}

func newSite(config nodes.Site) *site {
	s := &site{Site: config}
	s.tasks = disks.Batched(describeLimit, s.fetchTasks)
	return s
}

type datastore = vcenter.Object[mo.Datastore]

func (s *site) datastores(ctx context.Context, session *vcenter.Session) ([]datastore, error) {
	all, err := vcenter.ListIn[mo.Datastore](ctx, session, s.Config.Datacenters, []string{"Datastore"}, "summary")
	if err == nil && len(all) == 0 {
		err = errors.New("the user can see no datastore, so it may lack permissions")
	}
	return all, err
}

// idsOn asks the datastore itself, and not the catalog.
func idsOn(ctx context.Context, session *vcenter.Session, store datastore) ([]types.ID, error) {
	switch {
	case store.Err != nil:
		return nil, store.Err
	case !store.Value.Summary.Accessible:
		return nil, fmt.Errorf("datastore %q is not accessible", store.Value.Summary.Name)
	}
	ids, err := vslm.NewObjectManager(session.Vim).List(ctx, store.Ref)
	if err != nil {
		return nil, fmt.Errorf("listing the disks on datastore %q: %w", store.Value.Summary.Name, err)
	}
	return ids, nil
}

// list lets the catalog suggest the disks that may be the cluster's.
func (s *site) list(ctx context.Context, cluster string) ([]located, error) {
	var ids []cloud.VolumeID
	err := s.Client.Do(ctx, func(session *vcenter.Session) error {
		catalog, err := session.Catalog(ctx)
		if err != nil {
			return err
		}
		names, err := catalog.Names(ctx, cluster)
		for id := range names {
			ids = append(ids, cloud.VolumeID(id))
		}
		return err
	})
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	return s.find(ctx, ids)
}

// find returns those of the disks that are here. With an error, others may be too.
func (s *site) find(ctx context.Context, ids []cloud.VolumeID) (found []located, err error) {
	err = s.Client.Do(ctx, func(session *vcenter.Session) error {
		found = nil
		stores, err := s.datastores(ctx, session)
		if err != nil {
			return err
		}
		homes, unread := homesOf(ctx, session, stores, ids)
		if found, err = s.read(ctx, session, homes); err != nil {
			return err
		}
		return unread
	})
	return found, err
}

// homesOf returns each disk's datastore. One that cannot be read matters only if a disk is not found elsewhere.
func homesOf(ctx context.Context, session *vcenter.Session, stores []datastore, ids []cloud.VolumeID) (map[cloud.VolumeID]datastore, error) {
	held, errs := make([][]types.ID, len(stores)), make([]error, len(stores))
	var reads errgroup.Group
	reads.SetLimit(parallelReads)
	for i, store := range stores {
		reads.Go(func() error {
			held[i], errs[i] = idsOn(ctx, session, store)
			return nil
		})
	}
	_ = reads.Wait() // each failure is in errs
	homes := map[cloud.VolumeID]datastore{}
	var unread error
	for _, id := range ids {
		if i := slices.IndexFunc(held, func(on []types.ID) bool { return slices.Contains(on, types.ID{Id: string(id)}) }); i >= 0 {
			homes[id] = stores[i]
		} else if unread == nil {
			unread = unreadAmong(stores, errs)
		}
	}
	return homes, unread
}

// unreadStoresError is a vCenter's answer for all but some datastores.
type unreadStoresError struct {
	urls  []string
	cause error
}

func (e *unreadStoresError) Error() string { return e.cause.Error() }

func (e *unreadStoresError) Unwrap() error { return e.cause }

func unreadAmong(stores []datastore, errs []error) error {
	unread := &unreadStoresError{cause: errors.Join(errs...)}
	if unread.cause == nil {
		return nil
	}
	for i, err := range errs {
		if err != nil {
			unread.urls = append(unread.urls, stores[i].Value.Summary.Url)
		}
	}
	return unread
}

// mayHide reports whether a vCenter that failed in this way may have the datastore too.
func mayHide(failure error, store datastore) bool {
	var unread *unreadStoresError
	return !errors.As(failure, &unread) || slices.Contains(unread.urls, store.Value.Summary.Url)
}

// read describes the disks, without those that have been deleted since they were listed.
func (s *site) read(ctx context.Context, session *vcenter.Session, homes map[cloud.VolumeID]datastore) ([]located, error) {
	if len(homes) == 0 {
		return nil, nil
	}
	catalog, err := session.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	machines, err := readHardware(ctx, session)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	var found []located
	var reads errgroup.Group
	reads.SetLimit(parallelReads)
	for id, store := range homes {
		reads.Go(func() error {
			object, err := retrieve(ctx, session, store, string(id))
			if object == nil {
				return err
			}
			metadata, err := catalog.Metadata(ctx, string(id))
			mu.Lock()
			defer mu.Unlock()
			found = append(found, s.describe(store, object.Config, metadata, machines))
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	return found, nil
}

// retrieve returns nil for a disk that does not exist.
func retrieve(ctx context.Context, session *vcenter.Session, store datastore, id string) (*types.VStorageObject, error) {
	object, err := vslm.NewObjectManager(session.Vim).Retrieve(ctx, store.Ref, id)
	if err != nil && !fault.Is(err, &types.NotFound{}) {
		return nil, fmt.Errorf("reading disk %s: %w", id, err)
	}
	return object, nil
}
