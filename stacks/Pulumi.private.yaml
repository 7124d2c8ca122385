# aws-auth behind a private-only endpoint, with spot nodes. The ARNs, the account and the SSH key are examples.
# You write aws-auth through the endpoint, so on AWS give `network` a VPC that you have a route to, and list your
# range in `endpoint.private_cidrs`.
config:
  aws:region: eu-west-1
  eks-components:cluster:
    name_prefix: platform
    version: "1.34"
    endpoint: {private: true, public: false}
    logs: {types: [api, audit], retention_days: 30}
    irsa: true
    timeouts: {delete: 60m}
    auth_mode: CONFIG_MAP
    aws_auth:
      roles:
        - {arn: "arn:aws:iam::111122223333:role/cluster-admins", username: admin, groups: ["system:masters"]}
      users:
        - {arn: "arn:aws:iam::111122223333:user/auditor", username: auditor, groups: [viewers]}
      accounts: ["000000000000"]
    node_group_defaults:
      min_size: 1
      max_size: 3
      instance_types: [m5.large, m5a.large]
      capacity: spot
      ssh_key: workers
      max_unavailable_percent: 50
    node_groups:
      a: {name_prefix: spot-}
