package modeltest

import (
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"github.com/mooring-project/mooring/internal/faulttest"
)

// script is a history before it is played. Any part of one is a script too, so that rapid can shrink it.
type script struct {
	// Neighbour adds a third cluster of the same name, which runs the upstream provider.
	Neighbour bool
	Steps     []step
}

// GoString keeps rapid's log short. A failure lists the steps as they were played.
func (s script) GoString() string { return fmt.Sprintf("%d steps", len(s.Steps)) }

type step struct {
	Action  action
	Cluster int
	// Target chooses among the Services that the action applies to, and Variant among its forms.
	Target, Variant int
	// Lag leaves a user's change in the controller's queue.
	Lag   bool
	Fault fault
}

// fault strikes the controller's work in one step. The zero value does not.
type fault struct {
	Way faulttest.Way
	Nth int
	// OnWrite counts writes only. Most calls are reads, and most harm is done between two writes.
	OnWrite bool
}

// apiServerDown is a Way of this package's own: the controller cannot read Services.
const apiServerDown faulttest.Way = "api-server-down"

type action string

const (
	create      action = "create"
	edit        action = "edit"
	retype      action = "retype"
	retain      action = "retain"
	remove      action = "delete"
	forceDelete action = "force-delete"
	recreate    action = "re-create"
	changeNodes action = "change nodes"
	reconcile   action = "reconcile"
	repair      action = "repair"
	sweepAway   action = "sweep"
	restart     action = "restart"
	rest        action = "rest"
)

// actions holds each action as often as it should come up.
var actions = slices.Concat(
	slices.Repeat([]action{create, edit, retain, sweepAway}, 4),
	slices.Repeat([]action{remove, retype, forceDelete, recreate, reconcile}, 2),
	[]action{remove, reconcile, changeNodes, repair, restart, rest},
)

var ways = []faulttest.Way{
	faulttest.Refused, faulttest.Crash, faulttest.ReplyLost, faulttest.Denied,
	faulttest.Crash, faulttest.Refused, faulttest.ReplyLostOnce, apiServerDown,
}

const (
	// fullLength steps are drawn for each history. Shrinking switches them off.
	fullLength = 48
	// choices is a multiple of every small number of things to choose from.
	choices = 120
)

func scripts() *rapid.Generator[script] {
	return rapid.Custom(func(t *rapid.T) script {
		s := script{Neighbour: uniform(t, 4) == 3}
		for range fullLength {
			if drawn := steps().Draw(t, "step"); drawn != (step{}) {
				s.Steps = append(s.Steps, drawn)
			}
		}
		return s
	})
}

func steps() *rapid.Generator[step] {
	return rapid.Custom(func(t *rapid.T) step {
		played := uniform(t, 8) > 0
		s := step{
			Action: actions[uniform(t, len(actions))],
			// One cluster gets most steps, so that its Services have long histories.
			Cluster: uniform(t, 4) / 3,
			Target:  uniform(t, choices), Variant: uniform(t, choices),
			Lag: uniform(t, 4) == 3,
		}
		f := fault{Way: ways[uniform(t, len(ways))], Nth: 1 + uniform(t, 16), OnWrite: uniform(t, 4) < 3}
		if f.OnWrite {
			f.Nth = []int{1, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6}[f.Nth-1]
		}
		if uniform(t, 2) == 1 {
			s.Fault = f
		}
		if !played {
			return step{}
		}
		return s
	})
}

// uniform draws a number below n. rapid's own ranges favour small numbers, which would starve most actions.
func uniform(t *rapid.T, n int) int {
	value := 0
	for span := 1; span < n; span *= 2 {
		if rapid.Bool().Draw(t, "bit") {
			value += span
		}
	}
	return value % n
}
