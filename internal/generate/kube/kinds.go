// Package kube reads and watches objects of any kind, straight from the API server.
package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/mooring-project/mooring/internal/generate/rule"
)

// discoveryAge is how old an answer may be when it says that a kind does not exist.
const discoveryAge = time.Second

// ErrUnknownKind means that the API server certainly does not serve a kind.
var ErrUnknownKind = errors.New("the API server serves no such kind")

// Resource is a kind that the API server serves.
type Resource struct {
	schema.GroupVersionKind
	Plural     string
	Namespaced bool
}

// Namespaces is the resource of that name.
var Namespaces = Resource{GroupVersionKind: rule.NamespaceKind.WithVersion("v1"), Plural: "namespaces"}

func (r Resource) path() schema.GroupVersionResource { return r.GroupVersion().WithResource(r.Plural) }

// Kinds finds the resource for a kind. It is safe for concurrent use.
type Kinds struct {
	client *discovery.DiscoveryClient

	mu     sync.Mutex
	readAt time.Time
	// resources has each group's preferred version first.
	resources []Resource
	// unreadable holds the versions that discovery failed on.
	unreadable map[schema.GroupVersion]error
}

// Resolve reads discovery again before it calls a kind unknown.
func (k *Kinds) Resolve(ctx context.Context, kind rule.Kind) (Resource, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	found, err := k.find(kind)
	if err != nil && time.Since(k.readAt) > discoveryAge {
		if err = k.read(ctx); err == nil {
			found, err = k.find(kind)
		}
	}
	if err != nil {
		return Resource{}, fmt.Errorf("kind %s: %w", kind, err)
	}
	return found, nil
}

// Forget drops what is known, after a request has shown it to be out of date.
func (k *Kinds) Forget() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.resources, k.readAt = nil, time.Time{}
}

func (k *Kinds) find(kind rule.Kind) (Resource, error) {
	var found []Resource
	for _, r := range k.resources {
		sameGroup := func(other Resource) bool { return other.Group == r.Group }
		if kind.Covers(r.GroupKind()) && (kind.Version == "" || kind.Version == r.Version) && !slices.ContainsFunc(found, sameGroup) {
			found = append(found, r)
		}
	}
	if core := slices.IndexFunc(found, func(r Resource) bool { return r.Group == "" }); core >= 0 {
		return found[core], nil
	}
	switch len(found) {
	case 0:
		return Resource{}, k.whyMissing(kind)
	case 1:
		return found[0], nil
	}
	return Resource{}, fmt.Errorf("both %s and %s have it: write group/version/Kind", found[0].Group, found[1].Group)
}

func (k *Kinds) whyMissing(kind rule.Kind) error {
	for version, err := range k.unreadable {
		if kind.Group == rule.AnyGroup || kind.Group == version.Group {
			return fmt.Errorf("not found, but discovery of %s failed: %w", version, err)
		}
	}
	return ErrUnknownKind
}

func (k *Kinds) read(ctx context.Context) error {
	groups, lists, err := k.client.ServerGroupsAndResourcesWithContext(ctx)
	unreadable, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partial {
		return fmt.Errorf("discovery: %w", err)
	}
	preferred := map[string]bool{}
	for _, group := range groups {
		preferred[group.PreferredVersion.GroupVersion] = true
	}
	var first, rest []Resource
	for _, list := range lists {
		version, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			return fmt.Errorf("discovery: %w", err)
		}
		for _, r := range list.APIResources {
			switch resource := (Resource{version.WithKind(r.Kind), r.Name, r.Namespaced}); {
			case strings.Contains(r.Name, "/"):
			case preferred[list.GroupVersion]:
				first = append(first, resource)
			default:
				rest = append(rest, resource)
			}
		}
	}
	k.resources, k.unreadable, k.readAt = slices.Concat(first, rest), unreadable, time.Now()
	return nil
}
