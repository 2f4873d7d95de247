package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mooring-project/mooring/pkg/cloud"
	"github.com/mooring-project/mooring/pkg/sweep"
)

// refusal is a guard's no. Its advice says what to check, and then what lifts it.
type refusal struct {
	reason string
	advice []string
}

func (r *refusal) Error() string {
	return r.reason + ".\n" + strings.Join(r.advice, "\n")
}

// explain adds advice to a refusal by the engine, and leaves other errors as they are.
func (s *session) explain(err error) error {
	if !errors.Is(err, sweep.ErrRefused) {
		return err
	}
	r := &refusal{reason: strings.TrimPrefix(err.Error(), sweep.ErrRefused.Error()+": ")}
	check := fmt.Sprintf("Check that --kubeconfig and --context lead to cluster %q", s.engine.Scope.Name())
	switch {
	case errors.Is(err, sweep.ErrPaused):
		r.advice = []string{
			"Check that the restore is over, and that every Service is back.",
			"No flag lifts this. Remove the annotation: kubectl annotate namespace kube-system " + cloud.AnnotationSweepPaused + "-",
		}
	case errors.Is(err, sweep.ErrUnproven):
		r.advice = []string{
			check + ", and that no other cluster has that name.",
			"If so, --trust-cluster-name lifts this.",
		}
	case errors.Is(err, sweep.ErrOverCap):
		r.advice = []string{
			check + ", and that these owners are gone for good.",
			"If so, raise the cap with --max-deletions.",
		}
	}
	return r
}
