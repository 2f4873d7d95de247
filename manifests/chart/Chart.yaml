apiVersion: v2
name: mooring
description: A cloud-controller-manager for vSphere with NSX-T and for AWS, and a manager of generated objects and pull Secrets
type: application
version: 0.1.0
