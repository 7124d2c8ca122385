"""Typed settings, their checks and the file reader. Nothing here creates a resource."""

from eks_components.spec.access import (
    AccessEntrySpec,
    AccessPolicySpec,
    AwsAuthSpec,
    KubeconfigSpec,
    MappingSpec,
    NodeMappingSpec,
    OidcLoginSpec,
)
from eks_components.spec.addons import AddonSpec
from eks_components.spec.base import Settings
from eks_components.spec.capabilities import ArgoCdSpec, CapabilitiesSpec, CapabilitySpec, MembersSpec
from eks_components.spec.checks import CHECKS
from eks_components.spec.cluster import ClusterSpec, ControlPlaneSpec, EncryptionSpec, ImportSpec, LogsSpec
from eks_components.spec.compute import (
    AutoModeSpec,
    FargateProfileSpec,
    HybridNodesSpec,
    KarpenterSpec,
    SelectorSpec,
)
from eks_components.spec.controllers import (
    CertManagerSpec,
    ChartSpec,
    ClusterAutoscalerSpec,
    ExternalDnsSpec,
    LoadBalancerControllerSpec,
    MetricsServerSpec,
    StorageSpec,
)
from eks_components.spec.error import SpecError
from eks_components.spec.iam import AddonIdentitySpec, ManagedPolicySpec, RoleSpec, WorkloadIdentitySpec
from eks_components.spec.lifecycle import LifecycleHookSpec, RepairRuleSpec, RepairSpec, WarmPoolSpec
from eks_components.spec.machines import CpuSpec, DecimalRangeSpec, RangeSpec, RequirementsSpec
from eks_components.spec.network import EdgeSubnetSpec, EndpointSpec, NetworkSpec, RuleSpec, SecurityGroupSpec
from eks_components.spec.node_group import (
    KubeletSpec,
    LaunchTemplateSpec,
    MetadataSpec,
    NodeGroupSpec,
    PlacementSpec,
    ReservationSpec,
    SpotSpec,
    TaintSpec,
    VolumeSpec,
)
from eks_components.spec.node_pool import NodePoolSpec
from eks_components.spec.reader import load_spec, merge_specs, parse_spec, spec_from_config
from eks_components.spec.team import TeamSpec
from eks_components.spec.timeouts import TimeoutsSpec

Settings.checks = CHECKS

__all__ = [
    "AccessEntrySpec",
    "AccessPolicySpec",
    "AddonIdentitySpec",
    "AddonSpec",
    "ArgoCdSpec",
    "AutoModeSpec",
    "AwsAuthSpec",
    "CapabilitiesSpec",
    "CapabilitySpec",
    "CertManagerSpec",
    "ChartSpec",
    "ClusterAutoscalerSpec",
    "ClusterSpec",
    "ControlPlaneSpec",
    "CpuSpec",
    "DecimalRangeSpec",
    "EdgeSubnetSpec",
    "EncryptionSpec",
    "EndpointSpec",
    "ExternalDnsSpec",
    "FargateProfileSpec",
    "HybridNodesSpec",
    "ImportSpec",
    "KarpenterSpec",
    "KubeconfigSpec",
    "KubeletSpec",
    "LaunchTemplateSpec",
    "LifecycleHookSpec",
    "LoadBalancerControllerSpec",
    "LogsSpec",
    "ManagedPolicySpec",
    "MappingSpec",
    "MembersSpec",
    "MetadataSpec",
    "MetricsServerSpec",
    "NetworkSpec",
    "NodeGroupSpec",
    "NodeMappingSpec",
    "NodePoolSpec",
    "OidcLoginSpec",
    "PlacementSpec",
    "RangeSpec",
    "RepairRuleSpec",
    "RepairSpec",
    "RequirementsSpec",
    "ReservationSpec",
    "RoleSpec",
    "RuleSpec",
    "SecurityGroupSpec",
    "SelectorSpec",
    "SpecError",
    "SpotSpec",
    "StorageSpec",
    "TaintSpec",
    "TeamSpec",
    "TimeoutsSpec",
    "VolumeSpec",
    "WarmPoolSpec",
    "WorkloadIdentitySpec",
    "load_spec",
    "merge_specs",
    "parse_spec",
    "spec_from_config",
]
