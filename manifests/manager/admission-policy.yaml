# Generated from manifests/chart by `make update`.
---
# Without this policy, whoever can write a generator can act as any account that it may name.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: mooring-generator-account
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [mooring.dev]
        apiVersions: ["*"]
        resources: [generators, clustergenerators]
        operations: [CREATE, UPDATE]
  matchConditions:
    # Labels and finalizers give no use of the account.
    - name: spec-is-new
      expression: oldObject == null || object.spec != oldObject.spec
  variables:
    - name: accountNamespace
      expression: >-
        has(object.spec.serviceAccountNamespace) ? object.spec.serviceAccountNamespace : request.namespace
  validations:
    - expression: >-
        authorizer.group('').resource('serviceaccounts').namespace(variables.accountNamespace)
        .name(object.spec.serviceAccountName).check('impersonate').allowed()
      reason: Forbidden
      messageExpression: >-
        'the author of a generator needs the right to impersonate its ServiceAccount, '
        + variables.accountNamespace + '/' + object.spec.serviceAccountName
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: mooring-generator-account
spec:
  policyName: mooring-generator-account
  validationActions: [Deny]
