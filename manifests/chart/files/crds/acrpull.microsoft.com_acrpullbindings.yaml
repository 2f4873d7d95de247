---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: acrpullbindings.acrpull.microsoft.com
spec:
  group: acrpull.microsoft.com
  names:
    kind: AcrPullBinding
    listKind: AcrPullBindingList
    plural: acrpullbindings
    shortNames:
    - apb
    - apbs
    singular: acrpullbinding
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.acr.server
      name: Server
      type: string
    - jsonPath: .status.tokenExpirationTime
      name: Expires
      type: string
    - jsonPath: .status.error
      name: Error
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: |-
          AcrPullBinding keeps a scoped registry token in the Secret acr-pull-NAME,
          and lists that Secret on a ServiceAccount.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: AcrPullBindingSpec names a registry, an identity and the
              account that pulls.
            properties:
              acr:
                description: The registry, and what the token allows there.
                properties:
                  cloudConfig:
                    description: The endpoints of an AirgappedCloud.
                    properties:
                      entraAuthorityHost:
                        description: The host of the cloud's Entra ID, bare or as
                          an https URL.
                        minLength: 1
                        type: string
                      resourceManagerAudience:
                        description: The audience of the identity token that the registry
                          takes in exchange.
                        minLength: 1
                        type: string
                    required:
                    - entraAuthorityHost
                    - resourceManagerAudience
                    type: object
                  environment:
                    default: PublicCloud
                    description: The cloud that holds the registry and the identity.
                    enum:
                    - PublicCloud
                    - USGovernmentCloud
                    - ChinaCloud
                    - AirgappedCloud
                    type: string
                  scope:
                    description: What the token allows, such as repository:app:pull;
                      separate several with spaces.
                    pattern: \S
                    type: string
                  server:
                    description: The registry's host, such as example.azurecr.io.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: must be a host name, with no scheme, port or path
                      rule: self.matches('^[-A-Za-z0-9.]+$')
                required:
                - scope
                - server
                type: object
                x-kubernetes-validations:
                - message: cloudConfig is required for AirgappedCloud, and allowed
                    for no other environment
                  rule: (self.environment == 'AirgappedCloud') == has(self.cloudConfig)
              auth:
                description: The identity that the token is issued to.
                properties:
                  managedIdentity:
                    description: An identity that is assigned to the manager's node.
                    properties:
                      clientID:
                        description: The identity's client ID.
                        type: string
                      resourceID:
                        description: The identity's full resource ID.
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: set exactly one of clientID and resourceID
                      rule: (has(self.clientID) && size(self.clientID) > 0) != (has(self.resourceID)
                        && size(self.resourceID) > 0)
                  workloadIdentity:
                    description: An identity that trusts a ServiceAccount of this
                      namespace.
                    properties:
                      clientID:
                        description: The identity's client ID. If empty, that account's
                          annotation azure.workload.identity/client-id.
                        type: string
                      serviceAccountRef:
                        description: The ServiceAccount that is the subject of the
                          federated credential.
                        minLength: 1
                        type: string
                      tenantID:
                        description: The identity's tenant. If empty, that account's
                          annotation azure.workload.identity/tenant-id.
                        type: string
                    required:
                    - serviceAccountRef
                    type: object
                    x-kubernetes-validations:
                    - message: set both clientID and tenantID, or neither
                      rule: (has(self.clientID) && size(self.clientID) > 0) == (has(self.tenantID)
                        && size(self.tenantID) > 0)
                type: object
                x-kubernetes-validations:
                - message: set exactly one of managedIdentity and workloadIdentity
                  rule: has(self.managedIdentity) != has(self.workloadIdentity)
              serviceAccountName:
                description: The ServiceAccount whose Pods pull with the token.
                minLength: 1
                type: string
            required:
            - acr
            - auth
            - serviceAccountName
            type: object
          status:
            description: AcrPullBindingStatus describes the token in the Secret.
            properties:
              error:
                description: Why the last attempt failed. It is absent once an attempt
                  succeeds.
                type: string
              lastTokenRefreshTime:
                description: When the token was fetched.
                format: date-time
                type: string
              tokenExpirationTime:
                description: When the registry stops accepting the token.
                format: date-time
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
