package steward

import (
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	typedv1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/mooring-project/mooring/pkg/scope"
)

// Reason is the reason of a Warning event.
type Reason string

// Every reason that Mooring gives. A Service that is refused gets the
// framework's SyncLoadBalancerFailed, with the cause.
const (
	ReasonDeletionBlocked    Reason = "DeletionBlocked"
	ReasonSweepRefused       Reason = "SweepRefused"
	ReasonRetainFailed       Reason = "RetainFailed"
	ReasonStampFailed        Reason = "StampFailed"
	ReasonRepairFailed       Reason = "RepairFailed"
	ReasonAddressKept        Reason = "AddressKept"
	ReasonAddressNotReserved Reason = "AddressNotReserved"
	ReasonSettingIgnored     Reason = "SettingIgnored"
	ReasonPortsClosed        Reason = "PortsClosed"
	ReasonAccessListReplaced Reason = "AccessListReplaced"
)

// NewRecorder sends events to the cluster until stop is closed.
func NewRecorder(client kubernetes.Interface, stop <-chan struct{}) record.EventRecorder {
	broadcaster := record.NewBroadcaster()
	broadcaster.StartRecordingToSink(&typedv1.EventSinkImpl{Interface: client.CoreV1().Events("")})
	go func() {
		<-stop
		broadcaster.Shutdown()
	}()
	return broadcaster.NewRecorder(scheme.Scheme, v1.EventSource{Component: "mooring"})
}

// Warn records a Warning event on a Service.
func (s *Steward) Warn(service *v1.Service, reason Reason, message string) {
	s.config.Events.Event(service, v1.EventTypeWarning, string(reason), message)
}

// warnCluster records on kube-system, for what has no Service to carry it.
func (s *Steward) warnCluster(sc scope.Scope, reason Reason, message string) {
	namespace := &v1.ObjectReference{
		APIVersion: "v1", Kind: "Namespace",
		Namespace: metav1.NamespaceSystem, Name: metav1.NamespaceSystem, UID: sc.UID(),
	}
	s.config.Events.Event(namespace, v1.EventTypeWarning, string(reason), message)
}
