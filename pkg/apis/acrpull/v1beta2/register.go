// Package v1beta2 holds the AcrPullBinding of acrpull.microsoft.com.
//
// +kubebuilder:object:generate=true
// +groupName=acrpull.microsoft.com
package v1beta2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is where the types are served.
var GroupVersion = schema.GroupVersion{Group: "acrpull.microsoft.com", Version: "v1beta2"}

// AddToScheme registers the types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &AcrPullBinding{}, &AcrPullBindingList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
