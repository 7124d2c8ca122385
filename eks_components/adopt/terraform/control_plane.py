"""The settings of the control plane, and those that the whole spec shares: tags and network."""

from collections import Counter

from eks_components.adopt.draft import Tree, compact, unless
from eks_components.adopt.terraform.access import claim_access_policies
from eks_components.adopt.terraform.discovery import Group
from eks_components.adopt.terraform.groups import machine_tags
from eks_components.adopt.terraform.policies import rights
from eks_components.adopt.terraform.roles import role_settings
from eks_components.adopt.terraform.takeover import Takeover, timeouts


def control_plane_settings(takeover: Takeover) -> Tree:
    """Its role, logs, key and features."""
    return compact(
        **role_settings(takeover, takeover.cluster.required("role_arn"), ""),
        logs=_logs(takeover),
        encryption=_encryption(takeover),
        irsa=_irsa(takeover),
        **_features(takeover),
    )


def tag_settings(takeover: Takeover, groups: list[Group]) -> Tree:
    """The cluster's tags that its role and managed groups have too; as `tags` if all instances do."""
    role = takeover.state.find("aws_iam_role", arn=takeover.cluster.text("role_arn"))
    witnesses = [group.resource for group in groups if group.managed] + ([role] if role else [])
    common = {
        key: value
        for key, value in takeover.cluster.tags.items()
        if key != "Name" and all(other.tags.get(key) == value for other in witnesses)
    }
    takeover.tags = common
    reach = {k: v for k, v in common.items() if all(machine_tags(g).get(k) == v for g in groups)}
    takeover.machine_tags = reach
    return compact(tags=reach, resource_tags={k: v for k, v in common.items() if k not in reach})


def network_settings(takeover: Takeover, groups: list[Group]) -> Tree:
    vpc = takeover.cluster.block("vpc_config")
    own = sorted(vpc.texts("subnet_ids"))
    of_fargate = [sorted(each.texts("subnet_ids")) for each in takeover.children("aws_eks_fargate_profile")]
    usual = Counter(
        tuple(ids) for ids in [group.subnet_ids for group in groups] or of_fargate if len(ids) > 1
    )
    if not usual:
        advice = "The control plane's. If later nodes belong elsewhere, give them their own `subnet_ids`."
        takeover.comment("network", "subnet_ids", text=advice)
    nodes = list(max(usual, key=usual.__getitem__, default=own))
    return compact(
        vpc_id=vpc.required("vpc_id"), subnet_ids=nodes, control_plane_subnet_ids=unless(own, nodes)
    )


def address_settings(takeover: Takeover) -> Tree:
    vpc = takeover.cluster.block("vpc_config")
    addresses = takeover.cluster.block("kubernetes_network_config")
    family, public = addresses.text("ip_family") or "ipv4", vpc.flag("endpoint_public_access")
    cidrs = unless(sorted(vpc.texts("public_access_cidrs")), ["0.0.0.0/0"])
    return compact(
        ip_family=unless(family, "ipv4"),
        service_cidr=addresses.text("service_ipv4_cidr") if family == "ipv4" else None,
        endpoint=compact(
            private=vpc.flag("endpoint_private_access"),
            public=public,
            public_cidrs=cidrs if public else None,
        ),
    )


def _logs(takeover: Takeover) -> Tree:
    types = sorted(takeover.cluster.texts("enabled_cluster_log_types"))
    group = takeover.log_group
    if not types:
        if group:
            takeover.reasons[group] = "the cluster writes no logs"
        return {"types": []}
    if group is None or group in takeover.shared:
        return {"types": types, "manage_group": False}
    takeover.claim("cloudwatch.LogGroup", group, group.required("name"))
    return compact(
        types=types,
        retention_days=group.number("retention_in_days"),
        kms_key_arn=group.text("kms_key_id"),
        keep=group.flag("skip_destroy") or None,
    )


def _encryption(takeover: Takeover) -> Tree | bool:
    arn = takeover.cluster.block("encryption_config").block("provider").text("key_arn")
    key = takeover.find_own("aws_kms_key", arn)
    if key is None:
        return {"key_arn": arn} if arn else False
    takeover.claim("kms.Key", key)
    aliases = []
    for alias in takeover.state.of("aws_kms_alias"):
        if alias.text("target_key_id") in (key.id, arn):
            aliases.append(name := alias.required("name"))
            values = {**alias.values, "target_key_id": key.id}  # As AWS reports it.
            takeover.claim(f"kms.Alias/{name.removeprefix('alias/')}", alias, name, values)
    window = unless(key.number("deletion_window_in_days") or 30, 30)
    return compact(enabled=True, deletion_window_days=window, aliases=sorted(aliases))


def _irsa(takeover: Takeover) -> bool | None:
    for provider in takeover.state.of("aws_iam_openid_connect_provider"):
        if provider.required("url").removeprefix("https://") == takeover.issuer:
            takeover.claim("iam.OpenIdConnectProvider", provider, provider.required("arn"))
            return True
    return None


def _features(takeover: Takeover) -> Tree:
    cluster = takeover.cluster
    support = cluster.block("upgrade_policy").text("support_type")
    return compact(
        deletion_protection=cluster.flag("deletion_protection") or None,
        support="standard" if support == "STANDARD" else None,
        zonal_shift=cluster.block("zonal_shift_config").flag("enabled") or None,
        scaling_tier=unless(cluster.block("control_plane_scaling_config").text("tier"), "standard"),
        auto_mode=_auto_mode(takeover),
        hybrid_nodes=_hybrid_nodes(takeover),
        timeouts=timeouts(cluster),
    )


def _hybrid_nodes(takeover: Takeover) -> Tree | None:
    remote = takeover.cluster.block("remote_network_config")
    entries = [e for e in takeover.children("aws_eks_access_entry") if e.text("type") == "HYBRID_LINUX"]
    if not (remote and entries) or ("hybrid_nodes",) in takeover.declined:
        return None
    arn = entries[0].required("principal_arn")
    takeover.claim("eks.AccessEntry/hybrid", entries[0], f"{takeover.name}:{arn}")
    return compact(
        node_cidrs=remote.block("remote_node_networks").texts("cidrs"),
        pod_cidrs=remote.block("remote_pod_networks").texts("cidrs"),
        **role_settings(takeover, arn, "hybrid"),
    )


def _auto_mode(takeover: Takeover) -> Tree | None:
    if not takeover.is_auto_mode:
        return None
    compute = takeover.cluster.block("compute_config")
    arn = compute.text("node_role_arn")
    if arn is None:  # With no built-in pool, only its entry tells which role the nodes have.
        entries = [e for e in takeover.children("aws_eks_access_entry") if e.text("type") == "EC2"]
        if entries:
            arn = entries[0].required("principal_arn")
            takeover.claim("eks.AccessEntry/auto-mode", entries[0], f"{takeover.name}:{arn}")
            claim_access_policies(takeover, arn, "auto-mode")
    role = role_settings(takeover, arn, "auto-mode") if arn else {}
    own = takeover.state.find("aws_iam_role", arn=takeover.cluster.text("role_arn"))
    if own and "eks:kubernetes-node-pool-name" in str(rights(takeover, own)):
        text = (
            "The cluster's role has a policy for tags of yours. With `node_pools`, set `custom_tags: true`."
        )
        takeover.comment("auto_mode", text=text)
    return {"node_pools": sorted(compute.texts("node_pools"))} | role
