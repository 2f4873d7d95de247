package v1beta2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AcrPullBinding keeps a scoped registry token in the Secret acr-pull-NAME,
// and lists that Secret on a ServiceAccount.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=apb;apbs
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Server",type=string,JSONPath=`.spec.acr.server`
// +kubebuilder:printcolumn:name="Expires",type=string,JSONPath=`.status.tokenExpirationTime`
// +kubebuilder:printcolumn:name="Error",type=string,JSONPath=`.status.error`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type AcrPullBinding struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   AcrPullBindingSpec   `json:"spec"`
	Status AcrPullBindingStatus `json:"status,omitempty"`
}

// AcrPullBindingSpec names a registry, an identity and the account that pulls.
type AcrPullBindingSpec struct {
	// The registry, and what the token allows there.
	ACR Registry `json:"acr"`
	// The identity that the token is issued to.
	Auth Auth `json:"auth"`
	// The ServiceAccount whose Pods pull with the token.
	// +kubebuilder:validation:MinLength=1
	ServiceAccountName string `json:"serviceAccountName"`
}

// Environment is an Azure cloud.
//
// +kubebuilder:validation:Enum=PublicCloud;USGovernmentCloud;ChinaCloud;AirgappedCloud
type Environment string

// The clouds that a registry can be in.
const (
	PublicCloud       Environment = "PublicCloud"
	USGovernmentCloud Environment = "USGovernmentCloud"
	ChinaCloud        Environment = "ChinaCloud"
	AirgappedCloud    Environment = "AirgappedCloud"
)

// Registry says where a token is valid, and for what.
//
// +kubebuilder:validation:XValidation:rule="(self.environment == 'AirgappedCloud') == has(self.cloudConfig)",message="cloudConfig is required for AirgappedCloud, and allowed for no other environment"
type Registry struct {
	// The registry's host, such as example.azurecr.io.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self.matches('^[-A-Za-z0-9.]+$')",message="must be a host name, with no scheme, port or path"
	Server string `json:"server"`
	// What the token allows, such as repository:app:pull; separate several with spaces.
	// +kubebuilder:validation:Pattern=`\S`
	Scope string `json:"scope"`
	// The cloud that holds the registry and the identity.
	// +kubebuilder:default=PublicCloud
	// +optional
	Environment Environment `json:"environment,omitempty"`
	// The endpoints of an AirgappedCloud.
	// +optional
	CloudConfig *CloudConfig `json:"cloudConfig,omitempty"`
}

// CloudConfig describes an air-gapped cloud. The manager's flags must allow both values.
type CloudConfig struct {
	// The host of the cloud's Entra ID, bare or as an https URL.
	// +kubebuilder:validation:MinLength=1
	EntraAuthorityHost string `json:"entraAuthorityHost"`
	// The audience of the identity token that the registry takes in exchange.
	// +kubebuilder:validation:MinLength=1
	ResourceManagerAudience string `json:"resourceManagerAudience"`
}

// Auth chooses one kind of identity.
//
// +kubebuilder:validation:XValidation:rule="has(self.managedIdentity) != has(self.workloadIdentity)",message="set exactly one of managedIdentity and workloadIdentity"
type Auth struct {
	// An identity that is assigned to the manager's node.
	// +optional
	ManagedIdentity *ManagedIdentity `json:"managedIdentity,omitempty"`
	// An identity that trusts a ServiceAccount of this namespace.
	// +optional
	WorkloadIdentity *WorkloadIdentity `json:"workloadIdentity,omitempty"`
}

// ManagedIdentity names a user-assigned identity.
//
// +kubebuilder:validation:XValidation:rule="(has(self.clientID) && size(self.clientID) > 0) != (has(self.resourceID) && size(self.resourceID) > 0)",message="set exactly one of clientID and resourceID"
type ManagedIdentity struct {
	// The identity's client ID.
	// +optional
	ClientID string `json:"clientID,omitempty"`
	// The identity's full resource ID.
	// +optional
	ResourceID string `json:"resourceID,omitempty"`
}

// WorkloadIdentity names an identity with a federated credential.
//
// +kubebuilder:validation:XValidation:rule="(has(self.clientID) && size(self.clientID) > 0) == (has(self.tenantID) && size(self.tenantID) > 0)",message="set both clientID and tenantID, or neither"
type WorkloadIdentity struct {
	// The ServiceAccount that is the subject of the federated credential.
	// +kubebuilder:validation:MinLength=1
	ServiceAccountRef string `json:"serviceAccountRef"`
	// The identity's client ID. If empty, that account's annotation azure.workload.identity/client-id.
	// +optional
	ClientID string `json:"clientID,omitempty"`
	// The identity's tenant. If empty, that account's annotation azure.workload.identity/tenant-id.
	// +optional
	TenantID string `json:"tenantID,omitempty"`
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
