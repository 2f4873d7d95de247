# An example: put in your own values. docs/vsphere-config.md lists the keys.
# Applying it replaces the cloud-config in use, so leave it out of an upgrade.
# The logins go in Secrets:
#
#   kubectl -n kube-system create secret generic nsx-credentials \
#     --from-literal=username=USER --from-file=password=FILE
#   kubectl -n kube-system create secret generic vcenter-credentials \
#     --from-literal=vcenter.example.com.username=USER --from-file=vcenter.example.com.password=FILE
apiVersion: v1
kind: ConfigMap
metadata:
  name: mooring-cloud-config
  namespace: kube-system
data:
  vsphere.conf: |
    # To initialise Nodes too, name their vCenter:
    # global:
    #   server: vcenter.example.com
    #   secretName: vcenter-credentials
    #   secretNamespace: kube-system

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
