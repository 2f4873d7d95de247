package cli

import (
	"errors"

	"github.com/mooring-project/mooring/internal/cli/htmlreport"
	"github.com/mooring-project/mooring/internal/version"
)

func (s *session) printHTML(o outcome) error {
	audit := htmlreport.Audit{
		Program: s.name, Version: version.String(), Time: s.now(),
		Provider: o.CloudProvider, ClusterName: o.ClusterName, ClusterUID: string(o.ClusterUID),
		Warnings: s.console.Warnings(),
		Objects:  make([]htmlreport.Object, len(o.Resources)),
	}
	var refused *refusal
	if errors.As(o.wouldRefuse, &refused) {
		audit.Refusal, audit.Advice = refused.reason, refused.advice
	}
	for i, e := range o.Resources {
		audit.Objects[i] = htmlreport.Object{
			ID: e.ID, Kind: e.Kind, Owner: e.Owner, Verdict: e.Verdict, Reason: e.Reason, Created: e.Created,
			Blocked: tableView{readOnly: true}.detail(e),
		}
	}
	return htmlreport.Write(s.out, audit)
}
