# A cluster to try things on: its own VPC, aws-auth and access entries.
# You write aws-auth through the endpoint, so on AWS `pulumi up` asks for your range in place of the example.
config:
  aws:region: eu-west-1
  eks-components:cluster:
    name_prefix: dev
    version: "1.35"
    tags: {env: dev}
    network: {zones: 2}
    endpoint: {public: true, public_cidrs: [203.0.113.0/24]}
    auth_mode: API_AND_CONFIG_MAP
    node_groups:
      general: {instance_types: [m6i.large], min_size: 1, max_size: 4}
      batch:
        instance_types: [m7g.large, m6g.large]
        capacity: spot
        min_size: 0
        desired_size: 1
        max_size: 5
        labels: {workload: batch}
        taints: [{key: batch, value: "true", effect: NoSchedule}]
