"""Settings of EKS managed add-ons."""

from typing import Annotated, Literal

from eks_components.spec import values as v
from eks_components.spec.base import ENABLED_OR_NOT, Settings
from eks_components.spec.changes import Replaces, Updates
from eks_components.spec.iam import AddonIdentitySpec
from eks_components.spec.messages import nearest

DEFAULT_ADDONS = ("vpc-cni", "kube-proxy", "coredns")
POD_IDENTITY_AGENT = "eks-pod-identity-agent"

CORE_ADDONS = (*DEFAULT_ADDONS, POD_IDENTITY_AGENT)

# Nodes need these, and as DaemonSets they turn active with no node. Any other add-on waits for compute.
EARLY_ADDONS = frozenset({"vpc-cni", "kube-proxy", POD_IDENTITY_AGENT})

# Those that fail without AWS permissions: their namespace, their service account and AWS's policy for it.
USUAL_ROLES = {
    "aws-ebs-csi-driver": ("kube-system", "ebs-csi-controller-sa", "service-role/AmazonEBSCSIDriverPolicy"),
    "aws-efs-csi-driver": ("kube-system", "efs-csi-controller-sa", "service-role/AmazonEFSCSIDriverPolicy"),
    "amazon-cloudwatch-observability": (
        "amazon-cloudwatch",
        "cloudwatch-agent",
        "CloudWatchAgentServerPolicy",
    ),
}
# Those whose pods with permissions belong to a DaemonSet, which no Fargate profile takes.
ON_EVERY_NODE = EARLY_ADDONS | {
    "amazon-cloudwatch-observability",
    "aws-mountpoint-s3-csi-driver",
    "aws-network-flow-monitoring-agent",
    "fluent-bit",
}

AddonVersion = Annotated[
    str,
    v.shape(
        r"latest|v\d+\.\d+[\w.+-]*", "a version of an add-on", "Give one like v1.12.1-eksbuild.2, or latest."
    ),
]


def name_complaint(name: str) -> str | None:
    """EKS has many add-ons and gains more, so only a near miss of a well-known name is refused."""
    if (meant := nearest(name, CORE_ADDONS, cutoff=0.85)) and meant != name:
        return f"is not an add-on. Did you mean `{meant}`?"
    return v.name_complaint(name, 100, r"[a-z0-9][a-z0-9_.-]*", "its name in EKS, such as aws-ebs-csi-driver")


class AddonSpec(Settings):
    """An add-on. `coredns: false` is short for `enabled: false`, and `true` for the defaults."""

    switch = ENABLED_OR_NOT

    enabled: Updates[bool] = True
    """False leaves out, or deletes, an add-on that the library would add."""
    version: Updates[AddonVersion | None] = None
    """A version, or `latest` to take each new one. By default EKS's default is taken, and stays until the
    Kubernetes version changes.
    """
    namespace: Replaces[v.Namespace | None] = None
    """Where it is installed. Default: its usual one. To move it, remove the add-on and then add it again."""
    values: Updates[v.Data] = {}
    """Its configuration."""
    conflicts: Updates[Literal["overwrite", "preserve", "none"]] = "overwrite"
    """What an update does to fields that others changed. `preserve` overwrites on create."""
    keep: Updates[bool] = False
    """Leave its Kubernetes objects running when the add-on is removed."""
    identity: AddonIdentitySpec | None = None
    """AWS permissions for its pods."""
    default_role: Updates[bool] = True
    """With no `identity`, the EBS, EFS and CloudWatch add-ons get a role with AWS's policy for them, unless
    they were adopted. False makes none.
    """
    tags: Updates[v.Tags] = {}
    """More tags."""


def usual_namespace(addon: str) -> str | None:
    """Where its pods run when no namespace is stated, if that is known."""
    return "kube-system" if addon in CORE_ADDONS else USUAL_ROLES.get(addon, (None,))[0]
