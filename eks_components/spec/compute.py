"""Settings of the compute that is not a node group: Fargate, Auto Mode, Karpenter and hybrid nodes."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Annotated, Literal

from pydantic import Field

from eks_components.spec import values as v
from eks_components.spec.access import NamespacePattern
from eks_components.spec.base import ON_OR_ABSENT, Settings
from eks_components.spec.changes import Replaces, ReplacesCluster, Rolls, Updates
from eks_components.spec.iam import RoleChoice, RoleSpec
from eks_components.spec.installed import Installed

ProfileName = Annotated[str, v.name(100, f"(?!eks-){v.EKS_NAME[0]}", f"{v.EKS_NAME[1]}, but not with eks-")]
RemoteRanges = Annotated[v.Unique[Annotated[str, v.ipv4_range(8, 32)]], Field(max_length=15)]


class SelectorSpec(Settings):
    namespace: Replaces[NamespacePattern]
    """Namespace; `*` and `?` are wildcards."""
    labels: Replaces[Annotated[dict[v.Text, str], Field(max_length=5)]] = {}
    """Labels that a pod must have."""

    def covers(self, namespace: str, labels: Mapping[str, str]) -> bool:
        """Whether a pod with these labels, in this namespace, is selected."""
        return fnmatchcase(namespace, self.namespace) and all(
            any(fnmatchcase(key, wanted_key) and fnmatchcase(value, wanted) for key, value in labels.items())
            for wanted_key, wanted in self.labels.items()
        )


class FargateProfileSpec(RoleChoice):
    """Pods that run on Fargate."""

    selectors: Replaces[list[SelectorSpec]]
    """Which pods: one to five selectors."""
    name: Replaces[ProfileName | None] = None
    """Exact name. It has to change whenever the profile is replaced."""
    subnet_ids: Replaces[v.SubnetIds | None] = None
    """Private subnets. Default: the cluster's."""
    tags: Updates[v.Tags] = {}
    """More tags."""


class AutoModeSpec(Settings):
    """EKS Auto Mode. `auto_mode: true` takes these defaults."""

    switch = ON_OR_ABSENT

    node_pools: Updates[v.Unique[Literal["general-purpose", "system"]]] = ["general-purpose", "system"]
    """Built-in node pools. With none, you define your own."""
    role_arn: ReplacesCluster[v.RoleArn | None] = None
    """A node role of your own. By default one is made."""
    role: RoleSpec = Field(default_factory=RoleSpec)
    """The node role that is made when there is no `role_arn`."""
    custom_tags: Rolls[bool] = False
    """Let Auto Mode put tags of yours on what it makes. The nodes of `node_pools` then get `tags` too."""


class KarpenterSpec(RoleChoice, Installed):
    """Karpenter. `karpenter: true` takes these defaults, and so makes only what it needs in AWS.

    `role` and `role_arn` are those of the nodes that it starts.
    """

    switch = ON_OR_ABSENT

    install: Updates[bool] = False
    """Install its CRDs and its chart too."""
    namespace: Replaces[v.Namespace] = "kube-system"
    """Namespace of the controller."""
    service_account: Replaces[v.ServiceAccount] = "karpenter"
    """Its service account."""
    mode: Updates[Literal["pod_identity", "irsa"]] = "pod_identity"
    """A controller on Fargate needs `irsa`."""
    controller_role: RoleSpec = Field(default_factory=RoleSpec)
    """The controller's role."""
    isolated: Updates[bool] = False
    """Your own VPC has no way to the internet. It needs endpoints for `ssm` and `sqs` too."""
    instance_profile: Updates[bool] = False
    """Make an instance profile for its nodes. With `install` or no way to the internet, one always is."""


class HybridNodesSpec(RoleChoice):
    """Machines outside AWS that join the cluster."""

    node_cidrs: Updates[Annotated[RemoteRanges, Field(min_length=1)]]
    """Ranges of the machines."""
    pod_cidrs: Updates[RemoteRanges] = []
    """Ranges of their pods."""
    trust_anchor_arn: Updates[v.TrustAnchorArn | None] = None
    """Use IAM Roles Anywhere with this anchor. Default: SSM."""
