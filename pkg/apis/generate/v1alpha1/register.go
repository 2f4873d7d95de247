package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of these types.
var GroupVersion = schema.GroupVersion{Group: "mooring.dev", Version: "v1alpha1"}

// The kinds in this package.
const (
	KindGenerator        = "Generator"
	KindClusterGenerator = "ClusterGenerator"
	KindGeneratorLedger  = "GeneratorLedger"
)

// AddToScheme registers the types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&Generator{}, &GeneratorList{},
		&ClusterGenerator{}, &ClusterGeneratorList{},
		&GeneratorLedger{}, &GeneratorLedgerList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
