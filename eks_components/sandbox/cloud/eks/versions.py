"""Which Kubernetes versions go together, and the add-on releases for each. Release numbers are made up."""

import re
from dataclasses import dataclass

from eks_components.sandbox.cloud.base.kubernetes import minor

DEFAULT_VERSION = "1.35"
MAX_SKEW = 3
ADDON_VERSION = re.compile(r"v(\d+\.\d+)\.\d+-eksbuild\.\d+")


def within_skew(control_plane: str, node: str) -> bool:
    """kubelet and kube-proxy may trail the control plane, but never lead it."""
    return 0 <= minor(control_plane) - minor(node) <= MAX_SKEW


@dataclass(frozen=True)
class AddonKind:
    release: str = "1.0.0"
    namespace: str = "kube-system"
    service_account: str = ""
    policy: str = ""


ADDONS = {
    "vpc-cni": AddonKind("1.20.4", service_account="aws-node", policy="AmazonEKS_CNI_Policy"),
    "kube-proxy": AddonKind("1.{minor}.0"),
    "coredns": AddonKind("1.12.{minor}"),
    "eks-pod-identity-agent": AddonKind("1.3.9"),
    "eks-node-monitoring-agent": AddonKind("1.4.1"),
    "aws-ebs-csi-driver": AddonKind(
        "1.52.1", service_account="ebs-csi-controller-sa", policy="service-role/AmazonEBSCSIDriverPolicy"
    ),
    "aws-efs-csi-driver": AddonKind(
        "2.1.13", service_account="efs-csi-controller-sa", policy="service-role/AmazonEFSCSIDriverPolicy"
    ),
    "aws-fsx-csi-driver": AddonKind("1.6.0", service_account="fsx-csi-controller-sa"),
    "aws-mountpoint-s3-csi-driver": AddonKind("2.1.0", service_account="s3-csi-driver-sa"),
    "aws-secrets-store-csi-driver-provider": AddonKind("2.1.1", "aws-secrets-manager"),
    "snapshot-controller": AddonKind("8.3.0"),
    "metrics-server": AddonKind("0.8.0"),
    "kube-state-metrics": AddonKind("2.17.0", "kube-state-metrics"),
    "prometheus-node-exporter": AddonKind("1.10.2", "prometheus-node-exporter"),
    "cert-manager": AddonKind("1.19.1", "cert-manager"),
    "external-dns": AddonKind("0.19.0", "external-dns", "external-dns"),
    "fluent-bit": AddonKind("4.1.1", "fluent-bit"),
    "adot": AddonKind("0.131.0", "opentelemetry-operator-system"),
    "amazon-cloudwatch-observability": AddonKind(
        "4.6.0", "amazon-cloudwatch", "cloudwatch-agent", "CloudWatchAgentServerPolicy"
    ),
    "aws-guardduty-agent": AddonKind("1.11.0", "amazon-guardduty"),
    "aws-network-flow-monitoring-agent": AddonKind("1.1.0", "amazon-network-flow-monitor"),
    "aws-privateca-connector-for-kubernetes": AddonKind("1.7.0", "aws-privateca-issuer"),
    "sriov-network-metrics-exporter": AddonKind("1.0.0", "monitoring"),
}


def addon_kind(name: str) -> AddonKind | None:
    """Marketplace add-ons, named vendor_product, and SageMaker's are too many to list."""
    if name in ADDONS or re.fullmatch(r"[a-z0-9-]+_[a-z0-9_-]+|amazon-sagemaker-[a-z-]+", name):
        return ADDONS.get(name, AddonKind())
    return None


def addon_version(kind: AddonKind, cluster_version: str, published: int) -> str:
    return f"v{kind.release.format(minor=minor(cluster_version))}-eksbuild.{published + 1}"


def addon_fits(name: str, version: str, cluster_version: str) -> bool:
    """Any well-formed version is taken to exist, as AWS's list changes weekly."""
    shape = ADDON_VERSION.fullmatch(version)
    if shape and name == "kube-proxy":
        return within_skew(cluster_version, shape[1])
    return bool(shape) or (name not in ADDONS and version.startswith("v"))
