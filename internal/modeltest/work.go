package modeltest

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mooring-project/mooring/internal/faulttest"
	"github.com/mooring-project/mooring/pkg/scope"
)

var errCrashed = errors.New("the controller died")

type result struct {
	err error
	// struck means that a fault struck, though the work may have got round it.
	struck bool
}

func (r result) ok() bool { return r.err == nil }

func (s *slot) work(what string, call func() error) result { return s.cluster.work(what, s, call) }

// work makes one request of the back end under the step's fault, and checks
// what it did to the cloud. The subject is nil for work on the whole cluster.
func (c *cluster) work(what string, subject *slot, call func() error) result {
	w := c.w
	if w.broken != nil {
		return result{err: w.broken}
	}
	if subject != nil {
		w.log("  %s %s", what, subject)
	} else {
		w.log("  %s in %s", what, c.label)
	}
	r := c.underFault(subject, call)
	if !r.ok() {
		w.log("    failed: %.400s", r.err)
	}
	if writes := w.cloud.Writes(); writes != w.writes {
		before := w.state
		w.state, w.writes = w.cloud.Observe(), writes
		errs := []error{c.noteChanges(before, subject), c.checkOthersUntouched(before)}
		for _, s := range w.slots() {
			errs = append(errs, s.checkPromise(before, s == subject || subject == nil && s.cluster == c))
		}
		w.report(errors.Join(errs...))
	}
	if errors.Is(r.err, errCrashed) {
		c.restart()
	}
	return r
}

func (c *cluster) underFault(subject *slot, call func() error) result {
	w, f := c.w, c.w.fault
	if f.Way == "" {
		return result{err: call()}
	}
	if f.Way == apiServerDown {
		defer c.Break("services")()
		w.struck("Services")
		return result{call(), true}
	}
	exposed := exposure{Cloud: w.cloud, fault: f}
	if subject != nil && subject.mayRetain {
		exposed.undeniable = w.config.NeededToTakeOver
	}
	end := faulttest.Strike(exposed, faulttest.Fault{Nth: f.Nth, Way: f.Way})
	err := call()
	hit, struck := end()
	if struck {
		w.struck(hit.Name)
		if f.Way == faulttest.Crash {
			err = errCrashed
		}
	}
	return result{err, struck}
}

func (w *world) struck(call string) {
	w.log("    fault: %s at %s", w.fault.Way, call)
	w.fault = fault{}
	w.faults++
}

// exposure shows a fault only the calls that it may strike.
type exposure struct {
	faulttest.Cloud
	fault      fault
	undeniable []string
}

func (e exposure) Intercept(answer faulttest.Answer, match func(faulttest.Call) bool) func() {
	return e.Cloud.Intercept(answer, func(call faulttest.Call) bool {
		// A denied login starts a pause that no history can wait out.
		undeniable := call.Login || slices.Contains(e.undeniable, call.Name)
		spared := e.fault.OnWrite && !call.Write || e.fault.Way == faulttest.Denied && undeniable
		return !spared && match(call)
	})
}

// noteChanges learns whose each new object is from when it appeared, and not from its tags.
func (c *cluster) noteChanges(before State, subject *slot) error {
	w := c.w
	for _, id := range before.ids() {
		if _, exists := w.state[id]; !exists {
			w.log("    - %s", id)
		}
	}
	var errs []error
	for _, id := range w.state.ids() {
		if _, existed := before[id]; existed {
			continue
		}
		w.log("    + %s", id)
		w.makers[id] = subject
		if subject == nil {
			errs = append(errs, fmt.Errorf("%s was created for no Service", id))
		} else if tags := w.state[id].Tags; tags != nil && tags[scope.TagClusterUID] != string(c.UID) {
			errs = append(errs, fmt.Errorf("%s was created without its cluster's stamp: %v", id, tags))
		}
	}
	return errors.Join(errs...)
}

// checkOthersUntouched holds that a cluster changes only what it has made.
func (c *cluster) checkOthersUntouched(before State) error {
	var errs []error
	for _, id := range before.ids() {
		maker, was := c.w.makers[id], before[id]
		if maker != nil && (maker.cluster == c || c.w.adrift(before, id)) {
			continue
		}
		whose := "a bystander"
		if maker != nil {
			whose = "made for " + maker.String()
		}
		if is, exists := c.w.state[id]; !exists {
			errs = append(errs, fmt.Errorf("%s deleted %s, %s", c.label, id, whose))
		} else if is.Settings != was.Settings || !maps.Equal(is.Tags, was.Tags) {
			errs = append(errs, fmt.Errorf("%s changed %s, %s, from\n%s %v\nto\n%s %v", c.label, id, whose, was.Settings, was.Tags, is.Settings, is.Tags))
		}
	}
	return errors.Join(errs...)
}

// adrift reports whether the object is a rule that serves nothing of its cluster's.
// Having no stamp, it counts as stamped by any cluster of that name.
func (w *world) adrift(state State, id string) bool {
	return state[id].Tags == nil && !slices.ContainsFunc(state.ids(), func(user string) bool {
		return w.sameCluster(user, id) && slices.Contains(state[user].Rules, id)
	})
}

func (w *world) sameCluster(a, b string) bool {
	return w.makers[a] != nil && w.makers[b] != nil && w.makers[a].cluster == w.makers[b].cluster
}
