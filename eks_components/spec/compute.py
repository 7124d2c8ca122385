"""Settings of the compute that is not a node group: Fargate, Auto Mode, Karpenter and hybrid nodes."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Annotated, Literal

from pydantic import Field

from eks_components.spec import values as v
from eks_components.spec.access import NamespacePattern
from eks_components.spec.base import ON_OR_ABSENT, Settings, setting
from eks_components.spec.iam import RoleChoice, RoleSpec

ProfileName = Annotated[str, v.name(100, f"(?!eks-){v.EKS_NAME[0]}", f"{v.EKS_NAME[1]}, but not with eks-")]
RemoteRanges = Annotated[v.Unique[Annotated[str, v.ipv4_range(8, 32)]], Field(max_length=15)]


class SelectorSpec(Settings):
    namespace: NamespacePattern = setting(..., "Namespace; `*` and `?` are wildcards.", "replace")
    labels: Annotated[dict[v.Text, str], Field(max_length=5)] = setting(
        dict, "Labels that a pod must have.", "replace"
    )

    def covers(self, namespace: str, labels: Mapping[str, str]) -> bool:
        """Whether a pod with these labels, in this namespace, is selected."""
        return fnmatchcase(namespace, self.namespace) and all(
            any(fnmatchcase(key, wanted_key) and fnmatchcase(value, wanted) for key, value in labels.items())
            for wanted_key, wanted in self.labels.items()
        )


class FargateProfileSpec(RoleChoice):
    """Pods that run on Fargate."""

    selectors: list[SelectorSpec] = setting(..., "Which pods: one to five selectors.", "replace")
    name: ProfileName | None = setting(
        None, "Exact name. It has to change whenever the profile is replaced.", "replace"
    )
    subnet_ids: v.SubnetIds | None = setting(None, "Private subnets. Default: the cluster's.", "replace")
    tags: v.Tags = setting(dict, "More tags.")


class AutoModeSpec(Settings):
    """EKS Auto Mode. `auto_mode: true` takes these defaults."""

    switch = ON_OR_ABSENT

    node_pools: v.Unique[Literal["general-purpose", "system"]] = setting(
        lambda: ["general-purpose", "system"], "Built-in node pools. With none, you define your own."
    )
    role_arn: v.RoleArn | None = setting(
        None, "A node role of your own. By default one is made.", "generation"
    )
    role: RoleSpec = setting(RoleSpec, "The node role that is made when there is no `role_arn`.", None)


class KarpenterSpec(RoleChoice):
    """What Karpenter needs in AWS; you install its chart. `karpenter: true` takes these defaults.

    `role` and `role_arn` are those of the nodes that it starts.
    """

    switch = ON_OR_ABSENT

    namespace: v.Namespace = setting("kube-system", "Namespace of the controller.", "replace")
    service_account: v.ServiceAccount = setting("karpenter", "Its service account.", "replace")
    mode: Literal["pod_identity", "irsa"] = setting("pod_identity", "A controller on Fargate needs `irsa`.")
    controller_role: RoleSpec = setting(RoleSpec, "The controller's role.", None)
    isolated: bool = setting(
        False, "Your own VPC has no way to the internet. It needs endpoints for `ssm` and `sqs` too."
    )


class HybridNodesSpec(RoleChoice):
    """Machines outside AWS that join the cluster."""

    node_cidrs: Annotated[RemoteRanges, Field(min_length=1)] = setting(..., "Ranges of the machines.")
    pod_cidrs: RemoteRanges = setting(list, "Ranges of their pods.")
    trust_anchor_arn: v.TrustAnchorArn | None = setting(
        None, "Use IAM Roles Anywhere with this anchor. Default: SSM."
    )
