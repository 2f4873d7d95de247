---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: acrpullbindings.msi-acrpull.microsoft.com
spec:
  group: msi-acrpull.microsoft.com
  names:
    kind: AcrPullBinding
    listKind: AcrPullBindingList
    plural: acrpullbindings
    singular: acrpullbinding
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.acrServer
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
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: |-
          AcrPullBinding keeps a registry token from a managed identity in the Secret
          NAME-msi-acrpull-secret, and lists that Secret on a ServiceAccount.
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
              acrServer:
                description: The registry's host, such as example.azurecr.io. If empty,
                  the manager's ACR_SERVER.
                maxLength: 259
                type: string
                x-kubernetes-validations:
                - message: must be a host name, with no scheme, user, path or query
                  rule: self.matches('^([-A-Za-z0-9.]+(:[0-9]+)?)?$')
              managedIdentityClientID:
                description: |-
                  The identity's client ID. If empty, the manager's MANAGED_IDENTITY_CLIENT_ID.
                  A client ID from either place wins over a resource ID.
                type: string
              managedIdentityResourceID:
                description: The identity's resource ID. If empty, the manager's MANAGED_IDENTITY_RESOURCE_ID.
                type: string
              scope:
                description: |-
                  What the token allows, such as repository:app:pull; separate several with
                  spaces. If empty, the token allows all that the identity may do in the registry.
                type: string
              serviceAccountName:
                description: The ServiceAccount whose Pods pull with the token. If
                  empty, "default".
                type: string
            required:
            - acrServer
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
        type: object
    served: true
    storage: true
    subresources:
      status: {}
