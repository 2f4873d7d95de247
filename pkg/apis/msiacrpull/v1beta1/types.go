package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AcrPullBinding keeps a registry token from a managed identity in the Secret
// NAME-msi-acrpull-secret, and lists that Secret on a ServiceAccount.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Server",type=string,JSONPath=`.spec.acrServer`
// +kubebuilder:printcolumn:name="Expires",type=string,JSONPath=`.status.tokenExpirationTime`
// +kubebuilder:printcolumn:name="Error",type=string,JSONPath=`.status.error`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type AcrPullBinding struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   AcrPullBindingSpec   `json:"spec,omitempty"`
	Status AcrPullBindingStatus `json:"status,omitempty"`
}

// AcrPullBindingSpec names a registry, an identity and the account that pulls.
type AcrPullBindingSpec struct {
	// The registry's host, such as example.azurecr.io. If empty, the manager's ACR_SERVER.
	// +kubebuilder:validation:MaxLength=259
	// +kubebuilder:validation:XValidation:rule="self.matches('^([-A-Za-z0-9.]+(:[0-9]+)?)?$')",message="must be a host name, with no scheme, user, path or query"
	AcrServer string `json:"acrServer"`
	// What the token allows, such as repository:app:pull; separate several with
	// spaces. If empty, the token allows all that the identity may do in the registry.
	// +optional
	Scope string `json:"scope,omitempty"`
	// The identity's client ID. If empty, the manager's MANAGED_IDENTITY_CLIENT_ID.
	// A client ID from either place wins over a resource ID.
	// +optional
	ManagedIdentityClientID string `json:"managedIdentityClientID,omitempty"`
	// The identity's resource ID. If empty, the manager's MANAGED_IDENTITY_RESOURCE_ID.
	// +optional
	ManagedIdentityResourceID string `json:"managedIdentityResourceID,omitempty"`
	// The ServiceAccount whose Pods pull with the token. If empty, "default".
	// +optional
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
}

// AcrPullBindingStatus describes the token in the Secret.
type AcrPullBindingStatus struct {
	// When the token was fetched.
	// +optional
	LastTokenRefreshTime *metav1.Time `json:"lastTokenRefreshTime,omitempty"`
	// When the registry stops accepting the token.
	// +optional
	TokenExpirationTime *metav1.Time `json:"tokenExpirationTime,omitempty"`
	// Why the last attempt failed. It is absent once an attempt succeeds.
	// +optional
	Error string `json:"error,omitempty"`
}

// AcrPullBindingList is a list of bindings.
//
// +kubebuilder:object:root=true
type AcrPullBindingList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []AcrPullBinding `json:"items"`
}
