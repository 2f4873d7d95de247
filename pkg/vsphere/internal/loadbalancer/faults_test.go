package loadbalancer_test

import (
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/mooring-project/mooring/internal/faulttest"
	"github.com/mooring-project/mooring/test/nsxsim"
)

var _ faulttest.Cloud = (*nsx)(nil)

func (n *nsx) Intercept(answer faulttest.Answer, match func(faulttest.Call) bool) func() {
	fault := map[faulttest.Answer]nsxsim.Fault{
		faulttest.Reject: {Status: http.StatusBadRequest, Code: nsxsim.CodeRefused},
		faulttest.Deny:   {Status: http.StatusForbidden, Code: nsxsim.CodeForbidden},
		faulttest.Drop:   {AfterApplying: true, Drop: true},
	}[answer]
	fault.Times = nsxsim.Forever
	fault.Match = func(r nsxsim.Request) bool {
		// The JSON of a retry may have its fields in another order, so the paths stand for the body.
		request := slices.Concat([]string{r.Path, r.Query.Encode()}, r.AskedToUpsert, r.AskedToDelete)
		return match(faulttest.Call{Name: callName(r), Request: strings.Join(request, " "), Write: r.Write})
	}
	return n.Inject(fault).Remove
}

// callName names a batch by the collections that it changes, since all go to one URL.
func callName(r nsxsim.Request) string {
	var changes []string
	for verb, paths := range map[string][]string{"write:": r.AskedToUpsert, "delete:": r.AskedToDelete} {
		for _, p := range paths {
			changes = append(changes, verb+path.Base(path.Dir(p)))
		}
	}
	switch {
	case len(changes) > 0:
		slices.Sort(changes)
		return strings.Join(slices.Compact(changes), ",")
	case nsxsim.Logins(r):
		return "login"
	case path.Base(r.Path) == "ip-allocations":
		return "list:allocations-of-" + path.Base(path.Dir(r.Path))
	}
	return "list:" + path.Base(r.Path)
}
