"""The specs in which each setting is tried."""

from dataclasses import dataclass

from tests.effects.samples import EDGE, KEY
from tests.support.specs import NETWORK, SELF_MANAGED, edited, role

# As little as can be planned, so that hundreds of plans are quick. 1.32 is the last version with AL2.
BARE = {
    "name": "demo",
    "version": "1.32",
    "network": NETWORK,
    "encryption": False,
    "security_group": False,
    "role_arn": role("cluster"),
    "cni": "other",
    "addons": {"coredns": False, "kube-proxy": False},
}
DEFAULTS = dict.fromkeys(("encryption", "logs", "security_group", "role_arn", "cni", "addons"))
ONE_GROUP = {"node_groups": {"b": {"role_arn": role("b")}}}
TEMPLATE = {"id": "lt-1", "version": 1}
OWN_ROLE = {"role_arn": role("nodes")}
ONE_ZONE = {"subnet_ids": NETWORK["subnet_ids"][:1]}


@dataclass(frozen=True)
class Context:
    """`about`, less `but`, are globs for the settings that it bears on. The soak tests try the rest too."""

    spec: dict
    about: str
    but: str


def _cluster(about, *edits, but=""):
    spec = BARE
    for each in edits:
        spec = edited(spec, each)
    return Context(spec, about, but)


def _group(about, *settings):
    """Of a group with a role of the user's, which makes the plan smaller."""
    group = {key: value for each in (OWN_ROLE, *settings) for key, value in each.items()}
    return _cluster(" ".join(f"node_groups.{glob}" for glob in about.split()), {"node_groups": {"a": group}})


IMAGE = "os os_variant architecture accelerator version release_version"
NODE = "labels max_pods kubelet.* *_script bottlerocket_settings"
ELSEWHERE = f"{IMAGE} labels capacity instance_types"
ACCESS = "admins creator_admin access_entries aws_auth.accounts kubeconfig.role_arn"
PODS = "cni prefix_delegation network.pod_*"
WITH_CNI = {"cni": None}
NEW_VPC = {"network": None}, {"network": {"zones": 2}}
APPLICATIONS = "node_pools* load_b* cluster_auto* storage* external* cert_* metrics* teams* charts*"
PARTS = "node_groups.* addons.* aws_auth* auto_mode* karpenter* capabilities*"
BY_THE_LIBRARY = "network* logs* encryption* role* security_group.*"

CLUSTERS = {
    "defaults": _cluster("tags resource_tags protect permissions_boundary", DEFAULTS, *NEW_VPC),
    "own VPC and role": _cluster("*", {}, but=f"{BY_THE_LIBRARY} {PARTS} {APPLICATIONS}"),
    "new VPC with no NAT": _cluster("network.endpoints endpoint.p*c", *NEW_VPC, {"network": {"nat": "none"}}),
    "logs": _cluster("logs*", {"logs": None}),
    "with a group": _cluster(
        f"{PODS} addons* karpenter* node_group_defaults", ONE_GROUP, WITH_CNI, {"irsa": True}
    ),
    "IPv6": _cluster(f"{PODS} service_cidr", ONE_GROUP, WITH_CNI, {"ip_family": "ipv6"}),
    "CONFIG_MAP": _cluster(f"{ACCESS} aws_auth*", {"auth_mode": "CONFIG_MAP"}),
    "API_AND_CONFIG_MAP": _cluster(ACCESS, {"auth_mode": "API_AND_CONFIG_MAP"}),
    "both modes, with a group": _cluster(
        "aws_auth.enabled aws_auth.node_rows", ONE_GROUP, {"auth_mode": "API_AND_CONFIG_MAP"}
    ),
    "Auto Mode": _cluster(
        f"{PODS} auto_mode* node_security_group", WITH_CNI, {"auto_mode": {}, "addons": None}
    ),
    "Fargate": _cluster(
        PODS, WITH_CNI, {"addons": None, "fargate_profiles": {"b": {"selectors": [{"namespace": "*"}]}}}
    ),
}
# Each turns on one section, so that its settings are tried in a small plan.
SECTIONS = {
    "own VPC": _cluster("network*", WITH_CNI),
    "new VPC": _cluster("network*", *NEW_VPC, WITH_CNI),
    "new key": _cluster("encryption* protect", {"encryption": None}),
    "own key": _cluster("encryption* protect", {"encryption": {"key_arn": KEY}}),
    "new role": _cluster("role*", {"role_arn": None}),
    "new security group": _cluster("security_group.*", {"security_group": None}),
    "Auto Mode with no pools": _cluster("auto_mode.role_arn", WITH_CNI, {"auto_mode": {"node_pools": []}}),
    "controllers": _cluster(APPLICATIONS, ONE_GROUP, {"irsa": True}, but="node_pools* *.role.* charts.after"),
    "controllers' roles": _cluster(
        "load_b*.role.* cluster_auto*.role.* external*.role.* cert_*.role.* charts.role.* charts.after",
        ONE_GROUP,
        {"cert_manager": {"zones": ["Z1"]}, "charts": {"b": {"chart": "./b", "namespace": "b"}}},
    ),
    "Karpenter's pools": _cluster(
        "node_pools* karpenter.version karpenter.repository karpenter.values",
        ONE_GROUP,
        {"karpenter": {"install": True}},
    ),
    "Auto Mode's pools": _cluster("node_pools* load_b*.install", WITH_CNI, {"auto_mode": {}, "addons": None}),
    "two identities": _cluster(
        "workload_identities.role_of",
        ONE_GROUP,
        {"workload_identities": {"b": {"namespace": "apps", "service_account": "b"}}},
    ),
    "tagged": _cluster("omit", {"tags": {"team": "web"}}),
    "Auto Mode's tags": _cluster(
        "auto_mode.custom_tags", WITH_CNI, {"auto_mode": {}, "addons": None, "role_arn": None}
    ),
    "capabilities": _cluster("capabilities*", {}),
    "protected": _cluster("protect", {"deletion_protection": True}),
}
GROUPS = {
    "managed": _cluster(
        "node_groups.*", {"node_groups": {"a": OWN_ROLE}}, but="node_groups.role.* node_groups.after"
    ),
    "managed, in a new VPC": _cluster(
        "node_groups.public node_groups.zones node_groups.after",
        *NEW_VPC,
        ONE_GROUP,
        {"node_groups": {"a": OWN_ROLE}},
    ),
    "managed, with a new role": _group("role*", {"role_arn": None}),
    "managed, with a label": _group("autoscaler_tags", {"labels": {"a": "b"}}),
    "managed spot": _group("spot.* capacity_reservation", {"capacity": "spot"}),
    "self-managed": _group(
        f"{ELSEWHERE} name* m??_* *_size force_update node_repair *refresh instance_p* *tags taints "
        "timeouts.*",
        SELF_MANAGED,
    ),
    "self-managed spot": _group("spot.*", SELF_MANAGED, {"capacity": "spot"}),
    "self-managed with no refresh": _group("max_unavailable*", SELF_MANAGED, {"instance_refresh": False}),
    "managed, in one zone": _group(
        "efa* placement.* capacity_reservation*", ONE_ZONE, {"instance_types": ["p4d.24xlarge"]}
    ),
    "managed, with repairs": _group("repair.*", {"node_repair": True}),
    "managed Intel": _group("cpu.* enclaves", {"instance_types": ["m8i.2xlarge"]}),
    "managed AMD": _group("cpu.amd_sev_snp", {"instance_types": ["m6a.large"]}),
    "self-managed, coming and going": _group("warm_pool* lifecycle_hooks*", SELF_MANAGED),
    "self-managed by requirements": _group(
        "instance_requirements*", SELF_MANAGED, {"capacity": "spot", "accelerator": "nvidia"}
    ),
    "with an edge subnet": _cluster(
        "node_groups.edge_subnets",
        *NEW_VPC,
        {"network": {"edge_subnets": {"a": EDGE}}, "node_groups": {"a": OWN_ROLE}},
    ),
    "managed GPUs": _group("accelerator", {"instance_types": ["g5.xlarge"]}),
    "managed Neuron": _group("accelerator", {"instance_types": ["inf2.xlarge"], "os": "bottlerocket"}),
}
BLOCK = {
    "instance_types": ["p4d.24xlarge"],
    "capacity": "capacity_block",
    "capacity_reservation": {"id": "cr-1"},
}
for kind in ("managed", "self_managed"):
    own = {"kind": kind}
    for os in ("al2", "bottlerocket", "windows"):
        GROUPS[f"{kind} {os}"] = _group(f"os_variant accelerator {NODE}", own, {"os": os})
    GROUPS |= {
        f"{kind} own image": _group(f"{IMAGE} ami_id", own, {"os": "al2023", "ami_id": "ami-1"}),
        f"{kind} own user data": _group(
            f"os {NODE} user_data_template", own, {"ami_id": "ami-1", "user_data_template": "#!/bin/sh"}
        ),
        f"{kind} own template": _group(
            f"{ELSEWHERE} launch_template.* tags", own, ONE_ZONE, {"launch_template": TEMPLATE}
        ),
        f"{kind} own template and image": _group(
            IMAGE, own, {"launch_template": {**TEMPLATE, "has_image": True}}
        ),
        f"{kind} own template and type": _group(
            "architecture accelerator instance_types",
            own,
            {"launch_template": {**TEMPLATE, "has_instance_type": True}},
        ),
        f"{kind} Capacity Block": _group("capacity placement.*", own, ONE_ZONE, BLOCK),
    }
CONTEXTS = CLUSTERS | SECTIONS | GROUPS
