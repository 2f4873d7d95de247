package explain

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/mooring-project/mooring/internal/cli/terminal"
	"github.com/mooring-project/mooring/internal/cluster"
	"github.com/mooring-project/mooring/pkg/scope"
	"github.com/mooring-project/mooring/pkg/sweep"
)

const (
	ourUID    = "uid-ours"
	finalizer = "service.kubernetes.io/load-balancer-cleanup"
)

var now = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// world is a cloud and a cluster called "prod", whose controller is running.
type world struct {
	t         *testing.T
	resources []*scope.Resource
	objects   []runtime.Object
	system    *v1.Namespace
	lease     *coordinationv1.Lease
	// uid is empty where kube-system cannot be read.
	uid types.UID
	// prepare may make the API server fail.
	prepare  func(*fake.Clientset)
	warnings []string
}

func newWorld(t *testing.T) *world {
	return &world{
		t: t, uid: ourUID, prepare: func(*fake.Clientset) {},
		system: &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceSystem, UID: ourUID}},
		lease: &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: leaseName},
			Spec:       coordinationv1.LeaseSpec{HolderIdentity: new("cp1"), LeaseDurationSeconds: new(int32(15)), RenewTime: &metav1.MicroTime{Time: now}},
		},
	}
}

func (w *world) add(r scope.Resource) *scope.Resource {
	w.resources = append(w.resources, &r)
	return &r
}

// parts gives Service shop/NAME a day-old server that uses a pool.
func (w *world) parts(name string, clusterUID types.UID) (server, pool *scope.Resource) {
	r := scope.Resource{Cluster: "prod", Owner: scope.OwnerKey{Kind: cluster.KindService, Namespace: "shop", Name: name}, Created: now.Add(-24 * time.Hour)}
	if clusterUID != "" {
		r.Stamp = scope.Stamp{ClusterUID: clusterUID, OwnerName: r.Owner.String(), OwnerUID: types.UID("uid-" + name)}
	}
	server, pool = w.add(r), w.add(r)
	pool.ID, pool.Kind = "/pools/"+name+"-pool", "Pool"
	server.ID, server.Kind, server.Uses = "/servers/"+name+"-server", "Server", []string{pool.ID}
	return server, pool
}

func (w *world) service(name string) *v1.Service {
	service := &v1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID("uid-" + name), Finalizers: []string{finalizer}},
		Spec:       v1.ServiceSpec{Type: v1.ServiceTypeLoadBalancer},
		Status:     v1.ServiceStatus{LoadBalancer: v1.LoadBalancerStatus{Ingress: []v1.LoadBalancerIngress{{IP: "192.0.2.1"}}}},
	}
	w.objects = append(w.objects, service)
	return service
}

// deleting adds shop/web, which was deleted an hour ago.
func (w *world) deleting() *v1.Service {
	service := w.service("web")
	service.DeletionTimestamp = &metav1.Time{Time: now.Add(-time.Hour)}
	return service
}

// blocked has the controller report on shop/web.
func (w *world) blocked(message string) *v1.Event {
	event := &v1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: "shop", Name: message},
		InvolvedObject: v1.ObjectReference{Kind: "Service", Namespace: "shop", Name: "web", UID: "uid-web"},
		Type:           v1.EventTypeWarning, Reason: "DeletionBlocked", Message: message, LastTimestamp: metav1.Time{Time: now.Add(-time.Minute)},
	}
	w.objects = append(w.objects, event)
	return event
}

func (w *world) ask(text string) (Explanation, error) {
	client := fake.NewSimpleClientset(append([]runtime.Object{w.system, w.lease}, w.objects...)...)
	w.prepare(client)
	ours, err := scope.New("prod", w.uid)
	require.NoError(w.t, err)
	var resources []scope.Resource
	for _, r := range w.resources {
		resources = append(resources, *r)
	}
	source := cluster.Source{Client: client, ServedElsewhere: func(*v1.Service) bool { return false }}
	judge := func(minAge time.Duration) *sweep.Plan {
		plan, err := sweep.Engine{Scope: ours, Owners: source}.Judge(w.t.Context(), scope.NewListing(ours, resources), sweep.Policy{Now: now, MinAge: minAge})
		require.NoError(w.t, err)
		return plan
	}
	program := func(name string) func(...string) string {
		return func(args ...string) string { return name + " " + terminal.Command(args...) }
	}
	target, err := ParseTarget(text)
	if err != nil {
		return Explanation{}, err
	}
	return Explainer{
		Plan: judge(10 * time.Minute), Due: judge(0), Source: source, Now: now, Mooring: program("mooring"), Kubectl: program("kubectl"),
		Warn: func(message string) { w.warnings = append(w.warnings, message) },
	}.Explain(w.t.Context(), target)
}

func (w *world) explain(text string) Explanation {
	w.t.Helper()
	answer, err := w.ask(text)
	require.NoError(w.t, err)
	return answer
}

func causesOf(answer Explanation) []Cause {
	var causes []Cause
	for _, finding := range answer.Findings {
		causes = append(causes, finding.Cause)
	}
	return causes
}
