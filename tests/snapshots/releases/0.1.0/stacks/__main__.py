import pulumi

from eks_components import Platform, spec_from_config

platform = Platform("cluster", spec_from_config())

pulumi.export("cluster_name", platform.name)
pulumi.export("kubeconfig", platform.kubeconfig)
pulumi.export("cluster", platform.ref.export())
if platform.karpenter:
    pulumi.export("karpenter_values", platform.karpenter.values)
