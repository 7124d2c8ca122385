# Auto Mode runs the system's pods, Karpenter among them; Karpenter starts the other nodes. Install its chart
# with the stack's `karpenter_values`, which let the controller onto the `system` pool.
config:
  aws:region: eu-west-1
  eks-components:cluster:
    name_prefix: auto
    version: "1.35"
    network: {zones: 2}
    auto_mode: {node_pools: [system]}
    karpenter: true
