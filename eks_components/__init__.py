"""Pulumi components for Amazon EKS.

Names load on first use, so that checking a spec imports no provider SDK.
"""

import gc
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eks_components.components.access_entry import AccessEntry as AccessEntry
    from eks_components.components.addon import Addon as Addon
    from eks_components.components.aws_auth import AwsAuth as AwsAuth
    from eks_components.components.cluster import Cluster as Cluster
    from eks_components.components.fargate_profile import FargateProfile as FargateProfile
    from eks_components.components.karpenter import Karpenter as Karpenter
    from eks_components.components.managed_node_group import ManagedNodeGroup as ManagedNodeGroup
    from eks_components.components.network import Network as Network
    from eks_components.components.node_role import NodeRole as NodeRole
    from eks_components.components.platform import Platform as Platform
    from eks_components.components.ref import ClusterRef as ClusterRef
    from eks_components.components.self_managed_node_group import SelfManagedNodeGroup as SelfManagedNodeGroup
    from eks_components.components.workload_identity import WorkloadIdentity as WorkloadIdentity
    from eks_components.errors import InputError as InputError
    from eks_components.errors import SpecError as SpecError
    from eks_components.spec import *  # noqa: F403

_MODULES = {
    "AccessEntry": "components.access_entry",
    "Addon": "components.addon",
    "AwsAuth": "components.aws_auth",
    "Cluster": "components.cluster",
    "ClusterRef": "components.ref",
    "FargateProfile": "components.fargate_profile",
    "InputError": "errors",
    "Karpenter": "components.karpenter",
    "ManagedNodeGroup": "components.managed_node_group",
    "Network": "components.network",
    "NodeRole": "components.node_role",
    "Platform": "components.platform",
    "SelfManagedNodeGroup": "components.self_managed_node_group",
    "SpecError": "errors",
    "WorkloadIdentity": "components.workload_identity",
}


def _load(module: str) -> Any:
    """Import without the collector, which would rescan the SDKs' classes for a third of a program's time."""
    name = f"{__name__}.{module}"
    if name in sys.modules or not gc.isenabled():
        return import_module(name)
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()  # They live to the end. Objects made from now on are collected as usual.
        gc.enable()


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return getattr(_load(_MODULES[name]), name)
    if name == "__all__":  # For `import *`.
        return [*_MODULES, *_load("spec").__all__]
    # Python asks here before it imports a subpackage, which must not load the models.
    if "spec" in name.lower() and name != "spec" and name in _load("spec").__all__:
        return getattr(_load("spec"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__getattr__("__all__"))
