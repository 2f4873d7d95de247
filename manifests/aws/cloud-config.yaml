# An example: put in your own values. docs/aws-config.md lists the keys.
# Applying it replaces the cloud-config in use, so leave it out of an upgrade.
# Credentials come from the SDK's default chain, and need the rights in iam/iam-policy.json.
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
