package pass

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/mooring-project/mooring/pkg/apis/generate/v1alpha1"
)

// Preview makes the pass that would follow if a generator were applied now,
// with each write as a dry run. The warning says what it could not take into account.
func (r *Runner) Preview(ctx context.Context, proposed client.Object) (result *Result, warning string, err error) {
	ctx = klog.NewContext(ctx, logr.Discard())
	g := View(proposed)
	// A second ahead, since times are kept in whole seconds and every existing trigger is older.
	proposed.SetCreationTimestamp(metav1.NewTime(time.Now().Add(time.Second)))
	proposed.SetManagedFields(nil)
	current, err := r.Load(ctx, g.Key)
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, "", err
	}
	if current.Object != nil {
		proposed.SetUID(current.Object.GetUID())
	}
	l, err := r.loadLedger(ctx, g)
	switch {
	case apierrors.IsForbidden(err) && current.Object != nil:
		warning = "you may not read the generator's ledger, so this assumes that it has served no trigger yet and makes no other kinds"
		l = newLedger(current, &v1alpha1.GeneratorLedger{})
		l.follow(g)
	case apierrors.IsForbidden(err) || apierrors.IsNotFound(err):
		l = newLedger(g, &v1alpha1.GeneratorLedger{})
	case err != nil:
		return nil, "", err
	}
	p := &pass{Runner: r, generator: g, ledger: l, memory: &Memory{}, preview: true}
	result, err = p.run(ctx)
	return result, warning, err
}
