# A cluster that is ready for applications, with a sample one behind an Ingress on a node that Karpenter starts.
# The zone and the team's role are placeholders.
config:
  aws:region: eu-west-1
  eks-components:cluster:
    name_prefix: apps
    version: "1.35"
    network: {zones: 2}
    endpoint: {public: true, public_cidrs: [203.0.113.0/24]}
    node_groups:
      system: {min_size: 2, max_size: 3, taints: [{key: CriticalAddonsOnly, effect: NoSchedule}]}
    karpenter: {install: true}
    node_pools:
      apps: {capacity: [spot, on_demand], labels: {pool: apps}, disk_gb: 50, limits: {cpu: 200}}
    load_balancer_controller: true
    storage: {ebs: true}
    external_dns: {zones: [Z0123456789ABCDEFGHIJ]}
    cert_manager: true
    metrics_server: true
    teams:
      shop:
        principals: ["arn:aws:iam::111122223333:role/shop"]
        quota: {cpu: 20, memory: 64Gi}
    charts:
      hello: {chart: ./charts/hello, namespace: shop, values: {nodeSelector: {pool: apps}}}
