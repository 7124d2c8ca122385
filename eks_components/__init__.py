"""Pulumi components for Amazon EKS.

Names load on first use, so that checking a spec imports no provider SDK.
"""

import gc
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eks_components.components.addons.addon import Addon as Addon
    from eks_components.components.cluster.aws_auth import AwsAuth as AwsAuth
    from eks_components.components.cluster.cluster import Cluster as Cluster
    from eks_components.components.compute.fargate_profile import FargateProfile as FargateProfile
    from eks_components.components.compute.managed import ManagedNodeGroup as ManagedNodeGroup
    from eks_components.components.compute.self_managed import SelfManagedNodeGroup as SelfManagedNodeGroup
    from eks_components.components.controllers.karpenter import Karpenter as Karpenter
    from eks_components.components.core.ref import ClusterRef as ClusterRef
    from eks_components.components.iam.access_entry import AccessEntry as AccessEntry
    from eks_components.components.iam.node_role import NodeRole as NodeRole
    from eks_components.components.iam.workload_identity import WorkloadIdentity as WorkloadIdentity
    from eks_components.components.network.vpc import Network as Network
    from eks_components.components.platform.platform import Platform as Platform
    from eks_components.errors import InputError as InputError
    from eks_components.errors import SpecError as SpecError
    from eks_components.spec import *  # noqa: F403

_MODULES = {
    "AccessEntry": "components.iam.access_entry",
    "Addon": "components.addons.addon",
    "AwsAuth": "components.cluster.aws_auth",
    "Cluster": "components.cluster.cluster",
    "ClusterRef": "components.core.ref",
    "FargateProfile": "components.compute.fargate_profile",
    "InputError": "errors",
    "Karpenter": "components.controllers.karpenter",
    "ManagedNodeGroup": "components.compute.managed",
    "Network": "components.network.vpc",
    "NodeRole": "components.iam.node_role",
    "Platform": "components.platform.platform",
    "SelfManagedNodeGroup": "components.compute.self_managed",
    "SpecError": "errors",
    "WorkloadIdentity": "components.iam.workload_identity",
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
