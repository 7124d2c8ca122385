"""Each argument of pulumi-aws's EKS resources is reached by a setting, or has a reason not to be.

A new feature of EKS arrives as a new argument, and so fails this test.
"""

import inspect
import re
from fnmatch import fnmatchcase

import pulumi
from pulumi_aws import eks

from eks_components.testing import plan_spec
from tests.effects.samples import STATEMENT
from tests.support.features import ARGO_CD, COMPUTE, IDENTITY, PERSON
from tests.support.specs import NETWORK, edited, role

# Globs of arguments, by their reason. `overrides` reaches any of them.
REASONS = {
    "The provider says where a resource is": "*.region",
    "AWS reports it, and takes no value": (
        "Capability.*.server_url Capability.*.idc_managed_application_arn "
        "Cluster.vpc_config.cluster_security_group_id Cluster.vpc_config.vpc_id "
        "Cluster.kubernetes_network_config.service_ipv6_cidr"
    ),
    "The launch template holds it, or is named by its id": (
        "NodeGroup.disk_size NodeGroup.remote_access NodeGroup.launch_template.name"
    ),
    "`bootstrap_self_managed_addons` has taken its place": "Cluster.default_addons_to_removes",
    "The provider's 20 minutes are not a setting yet": "Capability.timeouts",
    "A control plane on an Outpost takes no managed group, and is not supported": "Cluster.outpost_config",
    "It is newer than the sandbox's provider, and has no setting yet": (
        "Cluster.kube_*_config Cluster.vpc_config.control_plane_egress_mode"
    ),
}

CLAIMS = {"username_claim": "a", "username_prefix": "a:", "groups_claim": "b", "groups_prefix": "b:"}
RULE = {"condition": "KernelReady", "reason": "ForkFailedOutOfPIDs", "wait_minutes": 30, "action": "replace"}
THE_REST = {
    "tags": {"team": "web"},
    "service_cidr": "172.21.0.0/16",
    "force_upgrade": True,
    "deletion_protection": True,
    "endpoint": {"public": True, "public_cidrs": ["198.51.100.0/24"]},
    "oidc_login": {"corp": CLAIMS | {"required_claims": {"a": "b"}}},
    "auto_mode": True,
    "fargate_profiles": {
        "jobs": {"name": "jobs", "selectors": [{"namespace": "jobs", "labels": {"a": "b"}}]}
    },
    "node_groups": {
        "counted": {
            "force_update": True,
            "node_repair": True,
            "repair": {"max_unhealthy": 2, "max_parallel": 1, "rules": [RULE]},
        },
        "shared": {"node_repair": True, "repair": {"max_unhealthy_percent": 20, "max_parallel_percent": 10}},
        "warm": {
            "warm_pool": {"min_size": 1, "max_prepared": 3, "reuse": True},
            "update_strategy": "minimal",
        },
        "general": {
            "name": "a",
            "labels": {"a": "b"},
            "taints": [{"key": "a", "value": "b", "effect": "NoSchedule"}],
        },
    },
    "addons": {"aws-ebs-csi-driver": {"namespace": "disks"}},
    "capabilities": {"argocd": ARGO_CD | {"admins": {"users": [PERSON]}, "vpc_endpoint_ids": ["vpce-1"]}},
    "workload_identities": {
        "web": {
            "target_role_arn": role("far"),
            "session_tags": False,
            "session_policy": {"Statement": [STATEMENT]},
        }
    },
}
SPECS = [COMPUTE, edited(IDENTITY, THE_REST)]


def unreached(arguments, sent, path):
    """`sent` has each value that was given for this class of arguments."""
    for name, parameter in list(inspect.signature(arguments.__init__).parameters.items())[1:]:
        found = [value for one in sent for key, value in one.items() if key.lower() == name.replace("_", "")]
        if not found:
            yield f"{path}.{name}"
        elif inner := re.search(r"\w+Args\b", str(parameter.annotation)):
            blocks = [block for value in found for block in (value if isinstance(value, list) else [value])]
            yield from unreached(getattr(eks, inner[0]), blocks, f"{path}.{name}")


def test_each_argument_has_a_setting_or_a_reason():
    plans = [plan_spec(spec, lookups={"ec2.getSubnet": {"vpcId": NETWORK["vpc_id"]}}) for spec in SPECS]
    kinds = [
        name
        for name, member in inspect.getmembers(eks, inspect.isclass)
        if issubclass(member, pulumi.CustomResource)
    ]
    found = []
    for kind in kinds:
        sent = [
            each.inputs
            for plan in plans
            for each in plan.resources
            if each.type.startswith("aws:eks/") and each.type.endswith(f":{kind}")
        ]
        found += unreached(getattr(eks, f"{kind}Args"), sent, kind)

    globs = [glob for listed in REASONS.values() for glob in listed.split()]
    new = [name for name in found if not any(fnmatchcase(name, glob) for glob in globs)]
    assert not new, f"Give each a setting, or a reason above: {' '.join(new)}"
    assert [glob for glob in globs if not any(fnmatchcase(name, glob) for name in found)] == []
