# No nodes and no NAT: pods run on Fargate, and reach AWS through VPC endpoints.
config:
  aws:region: eu-west-1
  eks-components:cluster:
    name_prefix: fargate
    version: "1.35"
    network: {zones: 2, nat: none}
    irsa: true
    fargate_profiles:
      apps: {selectors: [{namespace: apps}]}
    workload_identities:
      reports:
        namespace: apps
        service_account: reports
        mode: irsa
        role: {policies: {read: AmazonS3ReadOnlyAccess}}
