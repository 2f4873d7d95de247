nsxt:
  host: nsx.example.com
  secretName: nsx-credentials
  secretNamespace: kube-system

loadBalancer:
  size: SMALL
  tier1GatewayPath: /infra/tier-1s/cluster-gateway
  ipPoolName: internal
  tcpAppProfileName: default-tcp-lb-app-profile
  udpAppProfileName: default-udp-lb-app-profile
  tags:
    team: platform

loadBalancerClass:
  public:
    ipPoolName: internet

global:
  secretName: vcenter-credentials
  secretNamespace: kube-system

vcenter:
  vcenter.example.com:
    server: vcenter.example.com
    datacenters: [east, west]

labels:
  region: k8s-region
  zone: k8s-zone

nodes:
  excludeInternalNetworkSubnetCidr: 192.0.2.10/32
