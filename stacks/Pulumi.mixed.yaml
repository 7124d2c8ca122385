# Every OS, on managed and self-managed groups. 1.32 is the last version with AL2.
# On AWS, `pulumi up` asks for your own range and AMI in place of the examples. The GPU group needs a
# quota for G and VT Spot instances. EKS charges more for a version that is past standard support.
config:
  aws:region: eu-west-1
  eks-components:cluster:
    name_prefix: mixed
    version: "1.32"
    network: {zones: 2}
    auth_mode: API_AND_CONFIG_MAP
    endpoint: {public: true, public_cidrs: [203.0.113.0/24]}
    prefix_delegation: true
    node_group_defaults: {min_size: 1, desired_size: 1, max_size: 2}
    node_groups:
      al2023: {labels: {tier: general}, pre_script: "echo 'before the node joins'"}
      custom-image: {os: al2023, ami_id: ami-0123456789abcdef0, labels: {tier: custom}}
      bottlerocket: {os: bottlerocket, instance_types: [m7g.large]}
      windows: {os: windows}
      own-al2023:
        kind: self_managed
        instance_types: [g5.xlarge, g5.2xlarge]
        capacity: spot
        taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
      own-al2: {kind: self_managed, os: al2, labels: {tier: legacy}}
      own-bottlerocket: {kind: self_managed, os: bottlerocket}
      own-windows: {kind: self_managed, os: windows}
