package loadbalancer

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/mooring-project/mooring/pkg/aws/internal/awsapi"
	"github.com/mooring-project/mooring/pkg/aws/internal/tags"
)

const (
	instanceAge = time.Minute
	// unusableAge is short, because an instance that is missing or pending is usually just new.
	unusableAge = 2 * time.Second
)

type instance struct {
	// usable means running, in the VPC and tagged for the cluster.
	usable bool
	groups []string
	read   time.Time
}

// instanceCache looks up only the instances that it has not seen lately.
type instanceCache struct {
	cloud *awsapi.Cloud

	// mu is held across a lookup, so that concurrent reconciles share it.
	mu    sync.Mutex
	known map[string]instance
}

func (c *instanceCache) get(ctx context.Context, ids []string) (map[string]instance, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.known, func(_ string, i instance) bool {
		age := time.Since(i.read)
		return age > instanceAge || !i.usable && age > unusableAge
	})
	missing := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !c.known[id].read.IsZero() })
	listed, err := c.cloud.InstancesWhere(ctx, "instance-id", missing)
	if err != nil {
		return nil, fmt.Errorf("looking up the Nodes' instances: %w", err)
	}
	for _, id := range missing {
		c.known[id] = instance{read: time.Now()}
	}
	for _, i := range listed {
		running := i.State != nil && i.State.Name == ec2types.InstanceStateNameRunning
		c.known[aws.ToString(i.InstanceId)] = instance{
			usable: running && aws.ToString(i.VpcId) == c.cloud.VPC && tags.FromEC2(i.Tags).Names(c.cloud.ClusterID),
			groups: convert(i.SecurityGroups, func(g ec2types.GroupIdentifier) string { return aws.ToString(g.GroupId) }),
			read:   time.Now(),
		}
	}
	found := make(map[string]instance, len(ids))
	for _, id := range ids {
		found[id] = c.known[id]
	}
	return found, nil
}

// fleet holds the instances of the Nodes that a Service sends traffic to, by id.
type fleet map[string]instance

// instanceIDs returns those of the Nodes that have the labels and run on EC2.
func instanceIDs(nodes []*v1.Node, labels map[string]string) []string {
	ids := sets.New[string]()
	for _, node := range nodes {
		providerID := node.Spec.ProviderID
		id := path.Base(providerID)
		if (strings.HasPrefix(providerID, "aws://") || id == providerID) && strings.HasPrefix(id, "i-") && hasLabels(node, labels) {
			ids.Insert(id)
		}
	}
	return sets.List(ids)
}

func hasLabels(node *v1.Node, labels map[string]string) bool {
	for key, want := range labels {
		if value, has := node.Labels[key]; !has || want != "" && value != want {
			return false
		}
	}
	return true
}

// change returns the instances to register and to deregister. One that EC2 does
// not show as usable is not added, but stays for as long as its Node does.
func (f fleet) change(registered []string) (add, remove []string) {
	ids := sortedKeys(f)
	return slices.DeleteFunc(without(ids, registered), func(id string) bool { return !f[id].usable }), without(registered, ids)
}

// groups returns the security groups that take the rules: each instance's one
// cluster-tagged group, or else its only one. complete means that none is missing.
func (f fleet) groups(snap *snapshot, cluster string) (groups []string, complete bool, err error) {
	found := sets.New[string]()
	complete = len(f) > 0
	for _, id := range sortedKeys(f) {
		if !f[id].usable {
			complete = false
			continue
		}
		candidates := slices.DeleteFunc(slices.Clone(f[id].groups), func(group string) bool { return !snap.tags[group].Names(cluster) })
		if len(candidates) == 0 {
			candidates = f[id].groups
		}
		if len(candidates) != 1 {
			return nil, false, fmt.Errorf("cannot tell which security group of instance %s takes the load balancer's rules: "+
				"exactly one of %v must be tagged for cluster %s", id, f[id].groups, cluster)
		}
		found.Insert(candidates[0])
	}
	return sets.List(found), complete, nil
}
