# An example: put in your own values. docs/vsphere-config.md lists the keys.
# The login goes in a Secret:
#
#   kubectl -n kube-system create secret generic nsx-credentials \
#     --from-literal=username=USER --from-file=password=FILE
apiVersion: v1
kind: ConfigMap
metadata:
  name: mooring-cloud-config
  namespace: kube-system
data:
  vsphere.conf: |
    nsxt:
      host: nsx.example.com
      secretName: nsx-credentials
      secretNamespace: kube-system
      # For a private authority, add its certificate to this ConfigMap as ca.crt:
      # caFile: /etc/cloud/ca.crt

    loadBalancer:
      size: SMALL
      tier1GatewayPath: /infra/tier-1s/cluster-gateway
      ipPoolName: load-balancers
      tcpAppProfileName: default-tcp-lb-app-profile
      udpAppProfileName: default-udp-lb-app-profile
