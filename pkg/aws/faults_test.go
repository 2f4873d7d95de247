package aws

import (
	"github.com/mooring-project/mooring/internal/faulttest"
	"github.com/mooring-project/mooring/test/awssim"
)

var _ faulttest.Cloud = (*account)(nil)

func (a *account) Intercept(answer faulttest.Answer, match func(faulttest.Call) bool) func() {
	fault := map[faulttest.Answer]awssim.Fault{
		faulttest.Reject: {Code: "ValidationError"},
		faulttest.Deny:   {Code: "AccessDenied"},
		faulttest.Drop:   {AfterApplying: true, Drop: true},
	}[answer]
	fault.Times = awssim.Forever
	fault.Match = func(c awssim.Call) bool {
		return match(faulttest.Call{Name: string(c.Service) + ":" + c.Action, Request: c.Params.Encode(), Write: c.Write})
	}
	return a.Inject(fault).Remove
}
