package scope

import (
	"time"
)

// Kind is a back end's name for a type of resource.
type Kind string

// OwnerKey names the Kubernetes object that a resource exists for.
type OwnerKey struct {
	Kind      string
	Namespace string
	Name      string
}

// String returns namespace/name, or the name alone for a cluster-wide owner.
func (k OwnerKey) String() string {
	if k.Namespace == "" {
		return k.Name
	}
	return k.Namespace + "/" + k.Name
}

// Resource describes one cloud object in terms that every back end shares.
type Resource struct {
	// ID is unique within a Listing.
	ID   string
	Kind Kind
	// Version, where the cloud has one, lets it refuse to delete an object that changed after the listing.
	Version string
	// Created is zero when the cloud does not say.
	Created time.Time

	// Cluster is the cluster name in its tags, if any.
	Cluster string
	Stamp   Stamp
	// Owner is zero for a part that owners share.
	Owner OwnerKey
	// Role says which of its owner's needs it serves, such as "TCP/80".
	// It is empty for a part that the owner always needs.
	Role string
	// Exclusive ties it to the owner UID in its stamp or name. Otherwise, and
	// when it is retained, the next owner of the same name takes it over.
	Exclusive bool

	// Uses lists the ids of the resources that must outlive this one.
	Uses []string
	// Addresses are the IP addresses or host names that it holds.
	Addresses []string
	// Members are the addresses or instance ids that it sends traffic to.
	Members []string
	// NamedAfter is the owner UID that its name is derived from, without
	// dashes, and cut short if the name cuts it.
	NamedAfter string

	// Foreign, when set, says why it is not provably a part that Mooring creates.
	Foreign string
	// Protected, when set, says why it must not be deleted even with its owner gone.
	Protected string
}

// Shared reports whether the resource has no owner but its users.
func (r Resource) Shared() bool { return r.Owner == OwnerKey{} }
