# An example: put in your own values. docs/aws-config.md lists the keys.
# Credentials come from the SDK's default chain, and need the rights in iam-policy.json.
# That file is not for Kubernetes, so name the others:
#
#   kubectl apply -f rbac.yaml -f cloud-config.yaml -f daemonset.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: mooring-cloud-config
  namespace: kube-system
data:
  aws.conf: |
    [Global]
    Region = us-east-1
    VPC = vpc-0123456789abcdef0
    # The NAME in the tag kubernetes.io/cluster/NAME on the instances and subnets.
    KubernetesClusterID = my-cluster

    # To give each new network load balancer a security group:
    # NLBSecurityGroupMode = Managed
