package awssim

import (
	"cmp"
	"net/http"
	"slices"
)

// Forever, as Times, keeps a fault or hook going until it is removed.
const Forever = -1

// Fault replaces the answer to chosen calls. Like hooks, faults see only the
// calls that passed the token buckets and the policies. An SDK's retry is a new call.
type Fault struct {
	// Match picks the calls; nil picks all.
	Match Matcher
	// Nth is the first matching call to fail, counted from 1 at injection. Default: 1.
	Nth int
	// Times is how many fail from there on, or Forever. Default: 1.
	Times int
	// AfterApplying lets the call take effect before it fails. With Drop, that is a lost reply.
	AfterApplying bool

	// Code, Message and Status make an AWS error. Status defaults to 400, or
	// without a Code to 500, which SDKs retry.
	Code, Message string
	Status        int
	// Throttle answers with the service's own throttling error.
	Throttle bool
	// Drop closes the connection without an answer.
	Drop bool
	// Hang gives no answer until the client gives up or the account closes.
	Hang bool
}

func (f *Fault) refusal(service Service) *refusal {
	message := cmp.Or(f.Message, "Injected fault.")
	switch {
	case f.Drop || f.Hang:
		return &refusal{}
	case f.Throttle:
		return throttled(service)
	case f.Code == "":
		return &refusal{cmp.Or(f.Status, http.StatusInternalServerError), "InternalFailure", message}
	default:
		return &refusal{cmp.Or(f.Status, http.StatusBadRequest), f.Code, message}
	}
}

// Hook runs a test's code around chosen calls. The client waits meanwhile,
// and the account is not locked, so a hook may block, seed or make calls.
type Hook struct {
	// Match, Nth and Times are as in Fault.
	Match      Matcher
	Nth, Times int
	// Before runs before the call takes effect.
	Before func(Call)
	// After runs when it has, before the answer is sent.
	After func(Call)
}

// Rule is an installed Fault or Hook.
type Rule struct {
	sim              *Sim
	match            Matcher
	skip, left, hits int
	fault            *Fault
	hook             Hook
}

// Inject installs a fault. If several are due on one call, the earliest
// installed strikes and the others wait for their next match.
func (s *Sim) Inject(f Fault) *Rule {
	return s.install(&Rule{match: f.Match, fault: &f, skip: f.Nth - 1, left: cmp.Or(f.Times, 1)})
}

// Hook installs a hook.
func (s *Sim) Hook(h Hook) *Rule {
	return s.install(&Rule{match: h.Match, hook: h, skip: h.Nth - 1, left: cmp.Or(h.Times, 1)})
}

func (s *Sim) install(rule *Rule) *Rule {
	defer s.lock()()
	rule.sim = s
	s.rules = append(s.rules, rule)
	return rule
}

// Hits counts the calls that the rule has acted on.
func (r *Rule) Hits() int {
	defer r.sim.lock()()
	return r.hits
}

// Remove ends the rule. Calls that already hang keep hanging.
func (r *Rule) Remove() {
	defer r.sim.lock()()
	r.left = 0
}

func (s *Sim) triggered(call Call) (hooks []Hook, fault *Fault) {
	unlock := s.lock()
	s.rules = slices.DeleteFunc(s.rules, func(r *Rule) bool { return r.left == 0 })
	rules := slices.Clone(s.rules)
	unlock()
	// Matchers are the test's code, so they run unlocked.
	rules = slices.DeleteFunc(rules, func(r *Rule) bool { return r.match != nil && !r.match(call) })
	defer s.lock()()
	for _, rule := range rules {
		switch {
		case rule.skip > 0:
			rule.skip--
			continue
		case rule.left == 0, rule.fault != nil && fault != nil:
			continue
		case rule.fault != nil:
			fault = rule.fault
		default:
			hooks = append(hooks, rule.hook)
		}
		rule.hits++
		rule.left--
	}
	return hooks, fault
}
