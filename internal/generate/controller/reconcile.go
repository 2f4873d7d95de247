package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/mooring-project/mooring/internal/generate/pass"
)

const finalizer = "generate.mooring.dev/cleanup"

type reconciler struct {
	runner   *pass.Runner
	events   events.EventRecorder
	interval time.Duration
	trackers trackers
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	next, err := r.reconcile(ctx, request)
	if errors.Is(err, pass.ErrSuperseded) || apierrors.IsConflict(err) {
		return reconcile.Result{RequeueAfter: gatherTime}, nil
	}
	return reconcile.Result{RequeueAfter: next}, err
}

func (r *reconciler) reconcile(ctx context.Context, request reconcile.Request) (next time.Duration, err error) {
	g, err := r.runner.Load(ctx, request.NamespacedName)
	if err != nil {
		return 0, err
	}
	t := r.trackers.get(g)
	if !t.pace.Allow() {
		return passPeriod, nil
	}
	// The pass dates the rules by the generator as it was read, so the finalizer goes on a copy.
	latest := g
	if !g.Ending() {
		if latest, err = r.setFinalizer(ctx, g, controllerutil.AddFinalizer); err != nil {
			return 0, err
		}
	}
	isRetry := !time.Now().Before(t.retryAt)
	if isRetry {
		t.memory.RetryDeletions()
	}
	result, err := r.runner.Run(ctx, g, &t.memory)
	if err != nil {
		return 0, err
	}
	if g.Ending() && len(result.Problems) == 0 {
		return 0, r.finish(ctx, g, result)
	}
	r.trackers.subscribe(g.Key, t, result)
	if err := r.publish(ctx, latest, result); err != nil {
		return 0, err
	}
	return t.nextPass(len(result.Problems) > 0, isRetry, r.interval), nil
}

// finish drops the ledger last: if that fails, the ledger alone brings on another pass.
func (r *reconciler) finish(ctx context.Context, g pass.Generator, result *pass.Result) error {
	for _, kept := range result.Retained {
		klog.FromContext(ctx).Info("Retained", "object", kept.Object.String(), "reason", kept.Message)
	}
	if g.Object != nil {
		r.announceRetained(g, result.Retained)
		if _, err := r.setFinalizer(ctx, g, controllerutil.RemoveFinalizer); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	r.trackers.drop(g.Key)
	return r.runner.Forget(ctx, g)
}

func (r *reconciler) announceRetained(g pass.Generator, retained []pass.Finding) {
	if len(retained) > 0 {
		r.events.Eventf(g.Object, nil, v1.EventTypeNormal, pass.ReasonRetained, "Retain", "%s", summary(retained))
	}
}

func (r *reconciler) setFinalizer(ctx context.Context, g pass.Generator, change func(client.Object, string) bool) (pass.Generator, error) {
	changed := g.Object.DeepCopyObject().(client.Object)
	if change(changed, finalizer) {
		if err := r.runner.Client.Patch(ctx, changed, client.MergeFromWithOptions(g.Object, client.MergeFromWithOptimisticLock{})); err != nil {
			return g, fmt.Errorf("changing the finalizer: %w", err)
		}
	}
	return pass.View(changed), nil
}

func hasFinalizer(o client.Object) bool { return controllerutil.ContainsFinalizer(o, finalizer) }
