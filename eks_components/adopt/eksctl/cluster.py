"""The cluster as a whole: control plane, Fargate, Auto Mode and hybrid nodes."""

from typing import get_args

from eks_components.adopt.draft import Tree, compact, free_key, unless
from eks_components.adopt.eksctl.access import access_settings, oidc_login
from eks_components.adopt.eksctl.addons import addon_settings
from eks_components.adopt.eksctl.capabilities import capability_settings
from eks_components.adopt.eksctl.context import Context
from eks_components.adopt.eksctl.controllers import karpenter_settings
from eks_components.adopt.eksctl.edge import local_zone_subnets
from eks_components.adopt.eksctl.groups import all_groups, node_groups
from eks_components.adopt.eksctl.identities import workload_identities
from eks_components.adopt.eksctl.network import Subnets, network_settings
from eks_components.adopt.fields import Fields
from eks_components.spec.cluster import LogType
from eks_components.spec.versions import LAST_AL2

DEFAULT_VERSION = "1.35"
_OLDEST_OFFERED = (1, 32)

_NO_COUNTERPART = {
    "gitops": "this library installs no Flux. You can bootstrap it once the cluster is up.",
    "kubeAPIServerConfig": "this library does not configure the API server.",
    "kubeControllerManagerConfig": "this library does not configure the controller manager.",
    "kubeSchedulerConfig": "this library does not configure the scheduler.",
    "outpost": "this library does not support a control plane on AWS Outposts.",
}


def convert_cluster(config: Fields, *, access_entries: bool = False) -> Tree:
    """The spec. With `access_entries`, identity mappings become entries in place of aws-auth rows."""
    _unsupported(config)
    metadata, iam = config.section("metadata"), config.section("iam")
    name = metadata.required("name")
    region = _region(metadata)
    network, subnets = network_settings(config, region)
    auto_mode = _auto_mode(config.section("autoModeConfig"))
    context = Context(
        name,
        region,
        irsa=iam.flag("withOIDC"),
        ipv6=network.get("ip_family") == "ipv6",
        auto_mode=auto_mode is not None,
        vpc_cidr=network["network"].get("cidr"),
    )
    groups = node_groups(config, subnets, context)
    network["network"] |= compact(edge_subnets=local_zone_subnets(config, groups, context.vpc_cidr))
    metadata.no_effect("annotations", "eksctl ignores them.")
    config.section("vpc").spare("sharedNodeSecurityGroup", "no group gets it.")
    return compact(
        name=name,
        version=_version(config),
        force_upgrade=metadata.flag("forceUpdateVersion") or None,
        tags=metadata.labels("tags"),
        **network,
        **_cluster_role(iam),
        logs=_logs(config.section("cloudWatch").section("clusterLogging")),
        encryption=compact(key_arn=config.section("secretsEncryption").text("keyARN")) or False,
        irsa=context.irsa or None,
        **access_settings(config, access_entries),
        oidc_login=oidc_login(config),
        support=(config.section("upgradePolicy").text("supportType") or "").lower() or None,
        zonal_shift=config.section("zonalShiftConfig").flag("enabled") or None,
        scaling_tier=config.section("controlPlaneScalingConfig").text("tier"),
        auto_mode=auto_mode,
        hybrid_nodes=_hybrid_nodes(config.section("remoteNetworkConfig")),
        karpenter=karpenter_settings(config.section("karpenter"), context) if "karpenter" in config else None,
        node_groups=groups,
        fargate_profiles=_fargate_profiles(config, subnets),
        **addon_settings(config, context, groups, auto_mode=context.auto_mode),
        workload_identities=workload_identities(iam, context),
        **context.controllers,
        capabilities=capability_settings(config),
        overrides=context.overrides,
    )


def _unsupported(config: Fields) -> None:
    for key, reason in _NO_COUNTERPART.items():
        config.unsupported(key, f"{reason} Delete this section to convert the rest.")


def _region(metadata: Fields) -> str:
    region = metadata.text("region")
    if region:
        metadata.note("region", f"belongs to the stack: run `pulumi config set aws:region {region}`.")
    return region or ""


def _version(config: Fields) -> str:
    metadata = config.section("metadata")
    version = metadata.text("version")
    if version in (None, "auto", "default", "latest"):
        al2 = any(group.text("amiFamily") == "AmazonLinux2" for _, group in all_groups(config))
        chosen = f"{LAST_AL2}, the last with Amazon Linux 2" if al2 else DEFAULT_VERSION
        metadata.note("version", f"names no version, so the spec has {chosen}.")
        return LAST_AL2 if al2 else DEFAULT_VERSION
    parts = version.split(".")
    if all(part.isdecimal() and len(part) < 4 for part in parts) and tuple(map(int, parts)) < _OLDEST_OFFERED:
        metadata.note("version", f"EKS no longer supports {version}. Raise `version` before you deploy.")
    return version


def _cluster_role(iam: Fields) -> Tree:
    boundary = iam.text("serviceRolePermissionsBoundary")
    if role_arn := iam.text("serviceRoleARN"):
        iam.no_effect("serviceRolePermissionsBoundary", "the cluster role is your own.")
        return {"role_arn": role_arn}
    controller = iam.flag("vpcResourceControllerPolicy", default=True)
    policies = {"vpc-resource-controller": "AmazonEKSVPCResourceController"} if controller else {}
    return {"role": compact(permissions_boundary=boundary, policies=policies)}


def _logs(logging: Fields) -> Tree:
    types = logging.texts("enableTypes")
    if "*" in types or "all" in types:
        types = list(get_args(LogType))
    if not types:
        logging.no_effect("logRetentionInDays", "no type of log is enabled.")
        return {"types": []}
    return {"types": types, "retention_days": logging.number("logRetentionInDays", 0)}


def _auto_mode(auto: Fields) -> Tree | bool | None:
    if not auto.flag("enabled"):
        auto.spare("nodePools nodeRoleARN permissionsBoundaryARN", "Auto Mode is off.")
        return None
    role_arn = auto.text("nodeRoleARN")
    settings = compact(
        role_arn=role_arn,
        role=None if role_arn else compact(permissions_boundary=auto.text("permissionsBoundaryARN")),
    )
    auto.spare("permissionsBoundaryARN", "the nodes' role is your own.")
    if "nodePools" in auto:
        settings["node_pools"] = auto.texts("nodePools")
    return settings or True


def _hybrid_nodes(remote: Fields) -> Tree | None:
    def cidrs(key: str) -> list[str]:
        return [cidr for network in remote.sections(key) for cidr in network.texts("cidrs")]

    if not remote:
        return None
    iam = remote.section("iam")
    if (iam.text("provider") or "SSM").upper() != "SSM":
        anchor = "no trust anchor is made. Delete this, make one, and set `hybrid_nodes.trust_anchor_arn`."
        iam.refuse("provider", anchor)
        iam.unsupported("caBundleCert", anchor)
    remote.unsupported("vpcGatewayID", "no gateway is attached. Delete this, and add the routes yourself.")
    return compact(
        node_cidrs=cidrs("remoteNodeNetworks"),
        pod_cidrs=cidrs("remotePodNetworks"),
        role_arn=iam.text("roleARN"),
    )


def _fargate_profiles(config: Fields, subnets: Subnets) -> Tree:
    iam = config.section("iam")
    profiles: Tree = {}
    for profile in config.sections("fargateProfiles"):
        key = free_key(profile.required("name"), profiles)
        config.report.origins["fargate_profiles", key] = profile.path
        role_arn = profile.text("podExecutionRoleARN") or iam.text("fargatePodExecutionRoleARN")
        boundary = None if role_arn else iam.text("fargatePodExecutionRolePermissionsBoundary")
        profiles[key] = compact(
            selectors=[
                compact(namespace=selector.required("namespace"), labels=selector.labels("labels"))
                for selector in profile.sections("selectors")
            ],
            subnet_ids=unless(subnets.named(profile, "subnets"), subnets.default),
            role_arn=role_arn,
            role=compact(permissions_boundary=boundary),
            tags=profile.labels("tags"),
        )
        profile.no_effect("status", "eksctl writes it, and never reads it.")
    iam.spare(
        "fargatePodExecutionRoleARN fargatePodExecutionRolePermissionsBoundary", "no Fargate profile gets it."
    )
    return profiles
