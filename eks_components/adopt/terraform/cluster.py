"""The spec of a cluster, from its resource and all that refers to it."""

from collections import Counter
from dataclasses import replace

from eks_components.adopt.draft import Tree, compact, free_key, unless
from eks_components.adopt.terraform.access import NodeRole, access_settings, policies_of
from eks_components.adopt.terraform.addons import addon_settings, workload_identities
from eks_components.adopt.terraform.discovery import Group, find_groups
from eks_components.adopt.terraform.groups import group_settings, machine_tags, os_of, profile_settings
from eks_components.adopt.terraform.roles import node_role, role_settings
from eks_components.adopt.terraform.security_groups import security_groups
from eks_components.adopt.terraform.sharing import shared_with_others
from eks_components.adopt.terraform.takeover import Takeover


class SpecBuilder:
    """Writes the settings, and claims in `takeover` each resource that they describe."""

    def __init__(self, takeover: Takeover) -> None:
        self._takeover, self._cluster = takeover, takeover.cluster
        groups = find_groups(takeover)
        takeover.shared = shared_with_others(takeover, groups)
        self._groups = [
            replace(group, shares_template=True) if group.machine.template in takeover.shared else group
            for group in groups
        ]
        self._profiles = takeover.children("aws_eks_fargate_profile")
        self._role_uses = Counter(
            [*(g.role_arn for g in self._groups), *(p.text("pod_execution_role_arn") for p in self._profiles)]
        )
        self._node_roles: dict[str, NodeRole] = {}

    def build(self) -> Tree:
        takeover, cluster = self._takeover, self._cluster
        takeover.claim("eks.Cluster", cluster, takeover.name)
        tags, network = self._tags(), self._network()
        security = security_groups(takeover, [group.machine.security_group_ids for group in self._groups])
        control_plane = compact(
            name=takeover.name,
            version=takeover.version,
            **tags,
            network=network,
            **self._addresses(),
            **security.settings,
            **role_settings(takeover, cluster.required("role_arn"), ""),
            logs=self._logs(),
            encryption=self._encryption(),
            irsa=self._irsa(),
            **self._features(),
        )
        groups = {g.key: self._group(g, network["subnet_ids"], security.shared_id) for g in self._groups}
        defaults = _shared_role(groups)
        profiles = self._fargate_profiles(network["subnet_ids"], set(groups))
        addons = addon_settings(takeover)
        identities = workload_identities(takeover, {address.partition("/")[2] for address in takeover.claims})
        return (
            control_plane
            | access_settings(takeover, self._node_roles)
            | compact(
                node_group_defaults=defaults,
                node_groups=groups,
                fargate_profiles=profiles,
                **addons,
                workload_identities=identities,
            )
        )

    def _tags(self) -> Tree:
        """The cluster's tags that its role and managed groups have too; as `tags` if all instances do."""
        role = self._takeover.state.find("aws_iam_role", arn=self._cluster.text("role_arn"))
        witnesses = [group.resource for group in self._groups if group.managed] + ([role] if role else [])
        common = {
            key: value
            for key, value in self._cluster.tags.items()
            if key != "Name" and all(other.tags.get(key) == value for other in witnesses)
        }
        self._takeover.tags = common
        reach = {k: v for k, v in common.items() if all(machine_tags(g).get(k) == v for g in self._groups)}
        return compact(tags=reach, resource_tags={k: v for k, v in common.items() if k not in reach})

    def _network(self) -> Tree:
        vpc = self._cluster.block("vpc_config")
        own = sorted(vpc.texts("subnet_ids"))
        usual = Counter(tuple(group.subnet_ids) for group in self._groups if len(group.subnet_ids) > 1)
        nodes = list(max(usual, key=usual.__getitem__, default=own))
        return compact(
            vpc_id=vpc.required("vpc_id"), subnet_ids=nodes, control_plane_subnet_ids=unless(own, nodes)
        )

    def _addresses(self) -> Tree:
        vpc, addresses = self._cluster.block("vpc_config"), self._cluster.block("kubernetes_network_config")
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

    def _logs(self) -> Tree:
        takeover, types = self._takeover, sorted(self._cluster.texts("enabled_cluster_log_types"))
        name = f"/aws/eks/{takeover.name}/cluster"
        groups = [
            group for group in takeover.state.of("aws_cloudwatch_log_group") if group.text("name") == name
        ]
        group = next(filter(takeover.is_near, groups), None)
        if group is None or not types:
            if group:
                takeover.reasons[group] = "the cluster writes no logs"
            return {"types": types, "manage_group": False} if types else {"types": []}
        takeover.claim("cloudwatch.LogGroup", group, name)
        return compact(
            types=types,
            retention_days=group.number("retention_in_days"),
            kms_key_arn=group.text("kms_key_id"),
            keep=group.flag("skip_destroy") or None,
        )

    def _encryption(self) -> Tree | bool:
        takeover = self._takeover
        arn = self._cluster.block("encryption_config").block("provider").text("key_arn")
        key = takeover.find_own("aws_kms_key", arn)
        if key is None:
            return {"key_arn": arn} if arn else False
        takeover.claim("kms.Key", key)
        return compact(
            enabled=True, deletion_window_days=unless(key.number("deletion_window_in_days") or 30, 30)
        )

    def _irsa(self) -> bool | None:
        issuer = (self._cluster.block("identity").block("oidc").text("issuer") or "").removeprefix("https://")
        for provider in self._takeover.state.of("aws_iam_openid_connect_provider"):
            if provider.required("url").removeprefix("https://") == issuer:
                self._takeover.claim("iam.OpenIdConnectProvider", provider, provider.required("arn"))
                return True
        return None

    def _features(self) -> Tree:
        cluster = self._cluster
        return compact(
            deletion_protection=cluster.flag("deletion_protection") or None,
            support="standard"
            if cluster.block("upgrade_policy").text("support_type") == "STANDARD"
            else None,
            zonal_shift=cluster.block("zonal_shift_config").flag("enabled") or None,
            scaling_tier=unless(cluster.block("control_plane_scaling_config").text("tier"), "standard"),
            auto_mode=self._auto_mode(),
        )

    def _auto_mode(self) -> Tree | None:
        takeover, compute = self._takeover, self._cluster.block("compute_config")
        if not compute.flag("enabled"):
            return None
        arn = compute.text("node_role_arn")
        if arn is None:  # With no built-in pool, only its entry tells which role the nodes have.
            entries = [e for e in takeover.children("aws_eks_access_entry") if e.text("type") == "EC2"]
            for entry in entries[:1]:
                arn = entry.required("principal_arn")
                takeover.claim("eks.AccessEntry/auto-mode", entry, f"{takeover.name}:{arn}")
                policies_of(takeover, arn, "auto-mode")
        role = role_settings(takeover, arn, "auto-mode") if arn else {}
        return {"node_pools": sorted(compute.texts("node_pools"))} | role

    def _role(self, arn: str, key: str, kind: str, *, by_eks: bool) -> Tree:
        settings, role_key = node_role(self._takeover, arn, key, kind, shared=self._role_uses[arn] > 1)
        role = self._node_roles.setdefault(arn, NodeRole(role_key))
        role.by_eks |= by_eks
        role.by_us |= not by_eks
        return settings

    def _group(self, group: Group, subnet_ids: list[str], shared_group_id: str | None) -> Tree:
        kind = "windows" if os_of(self._takeover, group) == "windows" else "node"
        settings = group_settings(self._takeover, group, subnet_ids, shared_group_id)
        suffix = kind if group.managed else f"self-{kind}"
        role = self._role(group.role_arn, group.key, suffix, by_eks=group.managed)
        shared = sum(other.profile is group.profile for other in self._groups) > 1
        return settings | role | profile_settings(self._takeover, group, role, shared=shared)

    def _fargate_profiles(self, subnet_ids: list[str], taken: set[str]) -> Tree:
        takeover, profiles = self._takeover, {}
        for profile in self._profiles:
            name, key = profile.required("fargate_profile_name"), free_key(profile.key, taken)
            taken.add(key)
            takeover.claim(f"eks.FargateProfile/{key}", profile, f"{takeover.name}:{name}")
            profiles[key] = compact(
                name=name,
                selectors=[
                    compact(namespace=selector.text("namespace"), labels=selector.mapping("labels"))
                    for selector in profile.blocks("selector")
                ],
                subnet_ids=unless(sorted(profile.texts("subnet_ids")), subnet_ids),
                tags=takeover.own_tags(profile.tags),
                **self._role(profile.required("pod_execution_role_arn"), key, "fargate", by_eks=True),
            )
        return profiles


def _shared_role(groups: Tree) -> Tree:
    """Move a role that every group has to `node_group_defaults`, so that it is written once."""
    roles = [group.get("role") for group in groups.values()]
    if len(roles) < 2 or not roles[0] or roles.count(roles[0]) < len(roles):
        return {}
    for group in groups.values():
        del group["role"]
    return {"role": roles[0]}
