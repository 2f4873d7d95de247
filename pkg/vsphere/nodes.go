package vsphere

import (
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"

	"github.com/mooring-project/mooring/internal/nodes"
	vmnodes "github.com/mooring-project/mooring/pkg/vsphere/internal/nodes"
)

// credentialsPeriod is how often the watched Secret and the secrets directory are looked at.
const credentialsPeriod = time.Second

// nodeYouth is short, because vCenter lists a VM before it boots.
const nodeYouth = 20 * time.Second

// The reasons of the events on kube-system that tell how new credentials fared.
const (
	reasonLoginSucceeded = "VCenterLoginSucceeded"
	reasonLoginFailed    = "VCenterLoginFailed"
)

// startNodes logs in to each vCenter in the background, and stays logged in until stop is closed.
func (p *provider) startNodes(client kubernetes.Interface, events record.EventRecorder, stop <-chan struct{}) *nodes.Instances {
	ctx := wait.ContextForChannel(stop)
	var sites []vmnodes.Site
	for _, login := range p.vCenters {
		login.watch(client, stop)
		login.report = func(err error) { reportLogin(events, login.client.Address(), err) }
		go login.client.Follow(ctx, credentialsPeriod)
		sites = append(sites, vmnodes.Site{Client: login.client, Config: login.config})
	}
	config := nodes.Config{
		Scheme: vmnodes.Scheme, Lookup: vmnodes.New(sites, p.settings.Nodes), Events: events,
		Labels: p.options.NodeLabels, Youth: nodeYouth,
	}
	if p.settings.Nodes.SkipDeletion {
		config.KeepBecause = "SKIP_NODE_DELETION is set"
	}
	return nodes.New(config)
}

func reportLogin(events record.EventRecorder, address string, err error) {
	system := &v1.ObjectReference{APIVersion: "v1", Kind: "Namespace", Namespace: metav1.NamespaceSystem, Name: metav1.NamespaceSystem}
	if err != nil {
		klog.Background().Error(err, "Cannot log in to vCenter", "vCenter", address)
		events.Eventf(system, v1.EventTypeWarning, reasonLoginFailed, "Cannot log in to vCenter %s: %v", address, err)
		return
	}
	klog.Background().Info("Logged in to vCenter", "vCenter", address)
	events.Eventf(system, v1.EventTypeNormal, reasonLoginSucceeded, "Logged in to vCenter %s", address)
}
