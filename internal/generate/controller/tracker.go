package controller

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/mooring-project/mooring/internal/generate/kube"
	"github.com/mooring-project/mooring/internal/generate/pass"
)

const (
	firstRetryDelay = time.Second
	maxRetryDelay   = 2 * time.Minute

	// After a burst, busy triggers get one pass in each period.
	passBurst  = 20
	passPeriod = time.Second
)

// trackers holds what is kept between the passes over each generator.
type trackers struct {
	// startWatch outlives the reconcile that calls it.
	startWatch func(key types.NamespacedName, c *kube.Client, q kube.Query, relevant func(metav1.Object) bool) *kube.Watch

	mu    sync.Mutex
	byKey map[types.NamespacedName]*tracker
}

// start is called before the first reconcile.
func (ts *trackers) start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	ts.byKey = map[types.NamespacedName]*tracker{}
	ts.startWatch = func(key types.NamespacedName, c *kube.Client, q kube.Query, relevant func(metav1.Object) bool) *kube.Watch {
		logged := klog.NewContext(ctx, klog.FromContext(ctx).WithValues("generator", klog.KRef(key.Namespace, key.Name)))
		return c.Watch(logged, q, relevant, func() { queue.AddAfter(reconcile.Request{NamespacedName: key}, gatherTime) })
	}
	return nil
}

// get starts afresh for each revision of a generator, since its account and filters may have changed.
func (ts *trackers) get(g pass.Generator) *tracker {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	t := ts.byKey[g.Key]
	if t == nil {
		t = &tracker{pace: rate.NewLimiter(rate.Every(passPeriod), passBurst)}
		ts.byKey[g.Key] = t
	}
	if t.revision != g.Revision() {
		t.stopWatches()
		t.revision, t.retryAt, t.retryDelay = g.Revision(), time.Time{}, 0
	}
	return t
}

func (ts *trackers) drop(key types.NamespacedName) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if t := ts.byKey[key]; t != nil {
		t.stopWatches()
		delete(ts.byKey, key)
	}
}

// subscribe makes a generator's watches those that its pass asked for, and adds the refused ones to the problems.
func (ts *trackers) subscribe(key types.NamespacedName, t *tracker, result *pass.Result) {
	watches := map[pass.SubscriptionKey]*kube.Watch{}
	for _, s := range result.Subscriptions {
		if watches[s.Key] != nil {
			continue
		}
		watch := t.watches[s.Key]
		if watch == nil {
			watch = ts.startWatch(key, s.Client, s.Key.Query, s.Relevant)
		}
		delete(t.watches, s.Key)
		watches[s.Key] = watch
		if err := watch.Refusal(); err != nil {
			result.Problems = append(result.Problems, pass.Finding{Rule: s.Key.Rule, Reason: pass.ReasonForbidden, Message: err.Error()})
		}
	}
	t.stopWatches()
	t.watches = watches
	result.Tidy()
}

// tracker belongs to one generator, and so to one worker at a time.
type tracker struct {
	revision string
	memory   pass.Memory
	watches  map[pass.SubscriptionKey]*kube.Watch
	pace     *rate.Limiter

	retryAt    time.Time
	retryDelay time.Duration
}

func (t *tracker) stopWatches() {
	for _, watch := range t.watches {
		watch.Stop()
	}
	t.watches = nil
}

// nextPass returns how long until the next pass is due. Only a retry that fails lengthens the back-off.
func (t *tracker) nextPass(failed, wasRetry bool, interval time.Duration) time.Duration {
	if !failed {
		t.retryAt, t.retryDelay = time.Time{}, 0
		return interval
	}
	if wasRetry {
		t.retryDelay = min(max(2*t.retryDelay, firstRetryDelay), maxRetryDelay, interval)
		t.retryAt = time.Now().Add(t.retryDelay)
	}
	return max(time.Until(t.retryAt), gatherTime)
}
