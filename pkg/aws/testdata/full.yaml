# The same as full.conf.
global:
  zone: us-east-1a
  vpc: vpc-0123456789abcdef0
  subnetID: subnet-0123456789abcdef0
  kubernetesClusterID: prod
  roleARN: arn:aws:iam::123456789012:role/ccm
  disableSecurityGroupIngress: true
  nlbSecurityGroupMode: Managed
  nodeIPFamilies:
    - ipv6
    - ipv4
  clusterServiceLoadBalancerHealthProbeMode: Shared
  clusterServiceSharedLoadBalancerHealthProbePort: 10257
  supportedTopologyInstanceTypePattern: "^(p5|trn2)[.]"
serviceOverride:
  "1":
    service: ec2
    region: us-east-1
    url: https://ec2.example.com
    signingRegion: us-east-1
