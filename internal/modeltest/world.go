package modeltest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/mooring-project/mooring/test/contract"
)

const clusterName = "prod"

// serviceNames are few, so that they collide between the clusters and over time.
var serviceNames = []string{"web", "api", "db"}

// world is one history in progress.
type world struct {
	t        *testing.T
	config   Config
	cloud    Cloud
	clusters []*cluster

	// state is the cloud as it was after the last work, when it had taken this many writes.
	state  State
	writes int
	// makers holds whose work each object appeared in. A bystander has no entry.
	makers map[string]*slot

	// fault is yet to strike in this step.
	fault fault
	// broken is the first promise that was broken.
	broken        error
	trace         []string
	steps, faults int
}

// cluster is one of the two, with its service controller.
type cluster struct {
	*contract.Cluster
	w     *world
	label string
	slots []*slot
	// machines are its Nodes, present or not.
	machines []*v1.Node
}

// slot is all that goes by one Service name in one cluster.
type slot struct {
	cluster *cluster
	name    string
	// service is what the API server holds, and cached what the service controller last worked on.
	service, cached *v1.Service
	queued          bool
	flavour         int
	// promise is set once an address has been handed out.
	promise *promise
	// mayRetain means that a retain tag may have been written, and has not surely been cleared.
	mayRetain bool
}

func (s *slot) String() string { return s.cluster.label + "/" + s.name }

func newWorld(t *testing.T, config Config, seed int) *world {
	w := &world{t: t, config: config, cloud: config.Clouds[seed%len(config.Clouds)](t), makers: map[string]*slot{}}
	for _, label := range []string{"A", "B"} {
		c := &cluster{Cluster: contract.NewCluster(t, w.cloud, clusterName), w: w, label: label}
		c.AddNode()
		c.machines = slices.Clone(c.Nodes)
		for _, name := range serviceNames {
			c.slots = append(c.slots, &slot{cluster: c, name: name})
		}
		w.clusters = append(w.clusters, c)
	}
	w.cloud.SeedBystanders(clusterName)
	return w
}

// play returns the first promise that the back end breaks, with the steps that led to it.
func (w *world) play(s script) error {
	if s.Neighbour {
		w.log("a namesake serves %s with the upstream provider", serviceNames[0])
		contract.NewCluster(w.t, w.cloud, clusterName).ServeUpstream(serviceNames[0])
	}
	w.state, w.writes = w.cloud.Observe(), w.cloud.Writes()
	for _, next := range s.Steps {
		if w.broken == nil {
			w.steps++
			w.fault = next.Fault
			w.clusters[next.Cluster].take(next)
		}
	}
	w.rest()
	w.windDown()
	if w.broken != nil {
		return fmt.Errorf("%w\n\nThe history:\n%s", w.broken, strings.Join(w.trace, "\n"))
	}
	return nil
}

func (c *cluster) take(s step) {
	switch s.Action {
	case reconcile:
		if queued := c.choose(s.Target, func(s *slot) bool { return s.queued }); queued != nil {
			queued.sync()
		}
	case changeNodes:
		c.changeNodes(s.Variant)
	case repair:
		c.repair()
	case sweepAway:
		sweeps[s.Variant%len(sweeps)](c)
	case restart:
		c.restart()
	case rest:
		c.w.rest()
	default:
		if changed := c.change(s); changed != nil && changed.queued && !s.Lag {
			changed.sync()
		}
	}
}

// choose returns one of the slots that fit, or nil.
func (c *cluster) choose(target int, fits func(*slot) bool) *slot {
	fitting := slices.DeleteFunc(slices.Clone(c.slots), func(s *slot) bool { return !fits(s) })
	if len(fitting) == 0 {
		return nil
	}
	return fitting[target%len(fitting)]
}

func (w *world) slots() []*slot { return slices.Concat(w.clusters[0].slots, w.clusters[1].slots) }

func (w *world) log(format string, args ...any) {
	if w.broken == nil {
		w.trace = append(w.trace, fmt.Sprintf(format, args...))
	}
}

func (w *world) report(err error) {
	if w.broken == nil {
		w.broken = err
	}
}
