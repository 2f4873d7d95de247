// Package v1alpha1 holds the Generator and ClusterGenerator types.
//
// +kubebuilder:object:generate=true
// +groupName=mooring.dev
package v1alpha1
