# A hardened cluster: private, access entries only, and protected. The ARN and the range are placeholders.
config:
  aws:region: eu-west-1
  eks-components:cluster:
    name_prefix: prod
    version: "1.35"
    protect: true
    deletion_protection: true
    tags: {env: prod, owner: platform}
    network: {zones: 3, nat: per_zone}
    endpoint: {private: true, public: false, private_cidrs: [192.168.0.0/24]}
    logs:
      types: [api, audit, authenticator, controllerManager, scheduler]
      retention_days: 365
    zonal_shift: true
    access_entries:
      auditors:
        principal: arn:aws:iam::111122223333:role/auditors
        policies: [{name: View}]
    node_group_defaults: {os: bottlerocket, node_repair: true, disk_gb: 50}
    node_groups:
      system: {instance_types: [m7i.large], min_size: 3, max_size: 6}
      apps: {instance_types: [m7i.xlarge], min_size: 3, max_size: 20, after: [system]}
    addons:
      aws-ebs-csi-driver:
        identity:
          service_account: ebs-csi-controller-sa
          role: {policies: {ebs: service-role/AmazonEBSCSIDriverPolicy}}
