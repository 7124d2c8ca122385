"""The Kubernetes side of the sandbox: a real control plane for each cluster, and a model of all around it."""

from eks_components.sandbox.kube.aws_auth import MalformedAwsAuth
from eks_components.sandbox.kube.cluster import Cluster
from eks_components.sandbox.kube.clusters import Kube
from eks_components.sandbox.kube.model import (
    AccessEntry,
    AccessPolicy,
    Caller,
    ClusterSettings,
    FargateProfile,
    Identity,
    Machine,
    ManagedBy,
    NodeStatus,
    Principal,
    Refusal,
    Selector,
    Taint,
)
from eks_components.sandbox.kube.planes import Planes
from eks_components.sandbox.kube.policies import ACCESS_POLICIES

__all__ = [
    "ACCESS_POLICIES",
    "AccessEntry",
    "AccessPolicy",
    "Caller",
    "Cluster",
    "ClusterSettings",
    "FargateProfile",
    "Identity",
    "Kube",
    "Machine",
    "MalformedAwsAuth",
    "ManagedBy",
    "NodeStatus",
    "Planes",
    "Principal",
    "Refusal",
    "Selector",
    "Taint",
]
