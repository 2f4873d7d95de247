package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/mooring-project/mooring/internal/generate/object"
	"github.com/mooring-project/mooring/internal/generate/pass"
	"github.com/mooring-project/mooring/pkg/apis/generate/v1alpha1"
)

const (
	conditionReady = "Ready"

	// These keep a status small, and a message within what an Event may hold.
	maxListed        = 100
	maxErrorLines    = 20
	maxMessageLength = 900
)

// publish writes the status if it has changed, and then records an event for what is new in it.
func (r *reconciler) publish(ctx context.Context, g pass.Generator, result *pass.Result) error {
	log := klog.FromContext(ctx)
	if g.Object == nil {
		log.Error(errors.New(joined(result.Problems)), "Could not clean up after a generator that is gone")
		return nil
	}
	previous, next := *g.Status, statusOf(g, result)
	if equality.Semantic.DeepEqual(previous, next) {
		return nil
	}
	*g.Status = next
	if err := r.runner.Client.Status().Update(ctx, g.Object); err != nil {
		return client.IgnoreNotFound(fmt.Errorf("writing the status: %w", err))
	}
	if next.Error != previous.Error && next.Error != "" {
		log.Error(errors.New(next.Error), "The generator is not ready")
		r.announceProblems(g, previous, result.Problems)
	}
	if !slices.Equal(previous.Retained, next.Retained) {
		r.announceRetained(g, result.Retained)
	}
	return nil
}

// announceProblems records one event for each rule and reason that has something new to say.
func (r *reconciler) announceProblems(g pass.Generator, previous v1alpha1.GeneratorStatus, problems []pass.Finding) {
	type topic struct{ rule, reason string }
	byTopic := map[topic][]pass.Finding{}
	for _, p := range problems {
		byTopic[topic{p.Rule, p.Reason}] = append(byTopic[topic{p.Rule, p.Reason}], p)
	}
	for t, found := range byTopic {
		if !strings.Contains(previous.Error, clip(found[0].String())) {
			// Events with the same reason and action are merged, so the action tells the rules apart.
			r.events.Eventf(g.Object, nil, v1.EventTypeWarning, t.reason, cmp.Or(t.rule, "Generate"), "%s", summary(found))
		}
	}
}

func statusOf(g pass.Generator, result *pass.Result) v1alpha1.GeneratorStatus {
	status := v1alpha1.GeneratorStatus{
		ObservedGeneration: g.Object.GetGeneration(),
		Conditions:         slices.Clone(g.Status.Conditions),
		Failed:             listed(result.Problems),
		Retained:           listed(result.Retained),
		Error:              joined(result.Problems),
	}
	for _, name := range g.RuleNames() {
		rule := v1alpha1.RuleStatus{Name: name, Objects: result.Objects[name]}
		if i := slices.IndexFunc(result.Problems, func(p pass.Finding) bool { return p.Rule == name }); i >= 0 {
			rule.Reason, rule.Message = result.Problems[i].Reason, clip(result.Problems[i].Detail())
		}
		status.Rules, status.Objects = append(status.Rules, rule), status.Objects+rule.Objects
	}
	ready := metav1.Condition{Type: conditionReady, Status: metav1.ConditionTrue, Reason: pass.ReasonReady, ObservedGeneration: status.ObservedGeneration}
	if len(result.Problems) > 0 {
		ready.Status, ready.Reason, ready.Message = metav1.ConditionFalse, result.Problems[0].Reason, summary(result.Problems)
		if g.Ending() {
			ready.Message = "the finalizer stays until cleanup succeeds: " + ready.Message
		}
	}
	meta.SetStatusCondition(&status.Conditions, ready)
	return status
}

func listed(findings []pass.Finding) []v1alpha1.ObjectStatus {
	var objects []v1alpha1.ObjectStatus
	for _, f := range findings {
		if f.Object != (object.ID{}) && len(objects) < maxListed {
			objects = append(objects, v1alpha1.ObjectStatus{
				Kind: f.Object.Kind.String(), Namespace: f.Object.Namespace, Name: f.Object.Name,
				Rule: f.Rule, Reason: f.Reason, Message: clip(f.Message),
			})
		}
	}
	return objects
}

func joined(findings []pass.Finding) string {
	var lines []string
	for _, f := range findings[:min(len(findings), maxErrorLines)] {
		lines = append(lines, clip(f.String()))
	}
	if more := len(findings) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\n")
}

func summary(findings []pass.Finding) string {
	first := clip(findings[0].String())
	if len(findings) == 1 {
		return first
	}
	return fmt.Sprintf("%s (and %d more)", first, len(findings)-1)
}

// clip makes one line of bounded length.
func clip(message string) string {
	message = strings.Join(strings.Fields(message), " ")
	if len(message) > maxMessageLength {
		message = message[:maxMessageLength] + "..."
	}
	return strings.ToValidUTF8(message, "")
}
