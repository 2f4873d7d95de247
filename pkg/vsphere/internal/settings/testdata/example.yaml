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
