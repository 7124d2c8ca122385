"""The components that `eks_components` exports."""

from eks_components.components.addons.addon import Addon
from eks_components.components.cluster.aws_auth import AwsAuth
from eks_components.components.cluster.cluster import Cluster
from eks_components.components.compute.fargate_profile import FargateProfile
from eks_components.components.compute.managed import ManagedNodeGroup
from eks_components.components.compute.node_group import NodeGroup
from eks_components.components.compute.self_managed import SelfManagedNodeGroup
from eks_components.components.controllers.autoscaler import ClusterAutoscaler
from eks_components.components.controllers.capabilities import Capabilities
from eks_components.components.controllers.chart import Chart
from eks_components.components.controllers.community import CertManager, ExternalDns, MetricsServer
from eks_components.components.controllers.karpenter import Karpenter
from eks_components.components.controllers.load_balancer import LoadBalancerController
from eks_components.components.controllers.node_pool import NodePool
from eks_components.components.controllers.storage import Storage
from eks_components.components.controllers.teams import Teams
from eks_components.components.core.ref import ClusterRef
from eks_components.components.iam.access_entry import AccessEntry
from eks_components.components.iam.node_role import NodeRole
from eks_components.components.iam.role import Role
from eks_components.components.iam.workload_identity import WorkloadIdentity
from eks_components.components.network.vpc import Network
from eks_components.components.platform.platform import Platform

__all__ = [
    "AccessEntry",
    "Addon",
    "AwsAuth",
    "Capabilities",
    "CertManager",
    "Chart",
    "Cluster",
    "ClusterAutoscaler",
    "ClusterRef",
    "ExternalDns",
    "FargateProfile",
    "Karpenter",
    "LoadBalancerController",
    "ManagedNodeGroup",
    "MetricsServer",
    "Network",
    "NodeGroup",
    "NodePool",
    "NodeRole",
    "Platform",
    "Role",
    "SelfManagedNodeGroup",
    "Storage",
    "Teams",
    "WorkloadIdentity",
]
