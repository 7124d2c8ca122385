"""Rules on who may reach the cluster, and on keeping that access through every change."""

import re
from collections.abc import Iterator
from typing import Any

from eks_components.facts import tokens
from eks_components.facts.wire import UNKNOWN
from eks_components.policy import aws_auth, topology
from eks_components.policy.rule import Finding, Options, resource_rule, stack_rule
from eks_components.policy.stack import Node, Stack, Target
from eks_components.policy.topology import Cluster, clusters
from eks_components.policy.values import blocks, dig, from_json, is_off, listed, text

_CONFIG_MAPS = (tokens.CONFIG_MAP, tokens.CONFIG_MAP_PATCH)
_ARN_KEYS = {"mapRoles": "rolearn", "mapUsers": "userarn"}
_LISTS = {key.lower(): key for key in (*_ARN_KEYS, "mapAccounts")}


@stack_rule()
def node_role_authorised(stack: Stack, _: Options) -> Iterator[Finding]:
    """Every node role has a node's access entry or aws-auth row."""
    for cluster in clusters(stack):
        entries = {topology.role(stack, entry, "principalArn"): entry for entry in cluster.entries}
        mapped = _mapped_roles(stack, cluster)
        for compute in (compute for compute in cluster.compute if compute.role):
            who = f"Its role `{_name(compute.role)}`"
            if entry := entries.get(compute.role):
                if entry.get("type") in (None, "STANDARD"):
                    fix = "Set the entry's type to EC2_LINUX, EC2_WINDOWS or FARGATE_LINUX."
                    yield compute.node, f"{who} has the STANDARD {entry}, as which no node can join. {fix}"
            elif compute.role in mapped or None in entries or _may_be_mapped(stack, cluster, compute.role):
                continue
            elif lack := _missing_access(cluster, compute.node):
                yield compute.node, f"{who} {lack}"


def _mapped_roles(stack: Stack, cluster: Cluster) -> set[Target | None]:
    found: set[Target | None] = set()
    for auth in cluster.effective_aws_auth:
        for row in aws_auth.rows(auth, "mapRoles"):
            if "system:nodes" in listed(row.get("groups")):
                name = text(row.get("rolearn")).rpartition("/")[2]
                found.update([name, *stack.named(tokens.ROLE, name)])
    return found


def _may_be_mapped(stack: Stack, cluster: Cluster, role: Target | None) -> bool:
    """Unknown rows can hold a role whose name is generated only if they were made from its outputs."""
    unknown = [auth for auth in cluster.effective_aws_auth if auth.get("data", "mapRoles") == UNKNOWN]
    if isinstance(role, Node) and not role.has_fixed("name"):
        unknown = [auth for auth in unknown if stack.waits_for(auth, role)]
    return bool(unknown)


def _missing_access(cluster: Cluster, node: Node) -> str | None:
    if node.type != tokens.AUTO_SCALING_GROUP:
        # EKS authorises these itself, but a program that writes mapRoles undoes that.
        overwrites = any(auth.get("data", "mapRoles") is not None for auth in cluster.aws_auth)
        if cluster.auth_mode == "CONFIG_MAP" and overwrites:
            return "is not in mapRoles, so the next write of aws-auth cuts its nodes off. Add its row."
    elif cluster.auth_mode == "CONFIG_MAP":
        return "is not in aws-auth, so no node can join. Add a row for it with the group system:nodes."
    elif cluster.auth_mode != UNKNOWN:
        return "has no access, so no node can join. Add an access entry of type EC2_LINUX or EC2_WINDOWS."
    return None


def _name(target: Target | None) -> str:
    return target.name if isinstance(target, Node) else str(target)


@stack_rule()
def one_access_entry_per_principal(stack: Stack, _: Options) -> Iterator[Finding]:
    """No principal has two access entries in one cluster."""
    for cluster in clusters(stack):
        first: dict[Target, Node] = {}
        for entry in cluster.entries:
            principal = stack.target(entry, "principalArn", tokens.ROLE)
            if principal and first.setdefault(principal, entry) is not entry:
                yield (
                    entry,
                    f"{first[principal]} is for the same principal, `{_name(principal)}`, and EKS allows "
                    "only one. Merge their groups and policies into one entry.",
                )


@stack_rule()
def aws_auth_updated_in_place(stack: Stack, _: Options) -> Iterator[Finding]:
    """A change to aws-auth never deletes and recreates it."""
    for node in filter(aws_auth.is_aws_auth, stack.of_type(tokens.CONFIG_MAP)):
        provider = stack.provider(node)
        if is_off(provider.get("enableConfigMapMutable") if provider else None):
            yield (
                node,
                "Its provider replaces a ConfigMap whose data changes, deleting it first, which locks out "
                "nodes and users. Use a provider with enable_config_map_mutable=True.",
            )


@resource_rule(*_CONFIG_MAPS)
def aws_auth_well_formed(node: Node, _: Options) -> Iterator[str]:
    """The rows of aws-auth are ones that the authenticator can use."""
    data = node.get("data")
    if not (aws_auth.is_aws_auth(node) and isinstance(data, dict)):
        return
    for key, source in data.items():
        spelling = _LISTS.get(key.lower())
        if spelling == key:
            yield from _list_mistakes(node, key, aws_auth.parse(text(source)))
        elif spelling:
            yield f"The authenticator ignores `{key}`. Spell it `{spelling}`."


def _list_mistakes(node: Node, key: str, parsed: Any) -> Iterator[str]:
    if parsed is aws_auth.INVALID:
        yield f"{key} is not valid YAML, so all its rows are ignored. Write it with a YAML library."
    elif parsed and not isinstance(parsed, list):
        yield f"{key} is not a YAML list, so it is ignored. Start each row with `- `."
    elif key == "mapAccounts":
        for account in (each for each in parsed or () if not re.fullmatch(r"\d{12}", text(each))):
            yield f"`{account}` in mapAccounts is not 12 digits. Keep ids as strings, to keep their zeros."
    else:
        rows = aws_auth.rows(node, key)
        if len(rows) < len(parsed or ()) or not all(row.get(_ARN_KEYS[key]) for row in rows):
            yield f"A row of {key} has no `{_ARN_KEYS[key]}`, so it matches nobody. Add the ARN."
        for row in rows:
            yield from _row_mistakes(text(row.get(_ARN_KEYS[key])), row.get("groups") or [])


def _row_mistakes(arn: str, groups: Any) -> Iterator[str]:
    if with_path := re.fullmatch(r"(.*:role)/.+(/[^/]+)", arn):
        bare = "".join(with_path.groups())
        yield f"{arn} has a path, which never matches in aws-auth. Write it as {bare}."
    # A row that is indented one space too far is read as the end of the group above it.
    if not isinstance(groups, list) or any(" - " in text(group) for group in groups):
        yield f"The groups of {arn} read as {groups!r}. Make them a list, with its items in one column."


@resource_rule(tokens.KUBERNETES_PROVIDER)
def no_stored_token(node: Node, _: Options) -> Iterator[str]:
    """A Kubernetes provider fetches its EKS token when it needs one."""
    if "k8s-aws-v1." in text(node.get("kubeconfig")):
        yield (
            "Its kubeconfig holds an EKS token, which expires after 15 minutes, in the middle of a deploy. "
            "Use an exec entry that runs `aws eks get-token`."
        )


@resource_rule(*_CONFIG_MAPS, level="advisory")
def no_system_masters(node: Node, _: Options) -> Iterator[str]:
    """aws-auth maps nobody to system:masters."""
    if not aws_auth.is_aws_auth(node):
        return
    for key, arn_key in _ARN_KEYS.items():
        for row in aws_auth.rows(node, key):
            if "system:masters" in listed(row.get("groups")):
                yield (
                    f"{row.get(arn_key)} is in system:masters, which bypasses all authorisation checks. "
                    "Give it an access entry with the ClusterAdmin policy, or a group bound to cluster-admin."
                )


@resource_rule(tokens.CLUSTER_ROLE_BINDING, tokens.ROLE_BINDING)
def no_anonymous_access(node: Node, _: Options) -> Iterator[str]:
    """No Kubernetes role is bound to callers who have not signed in."""
    for subject in blocks(node.get("subjects")):
        if subject.get("name") in ("system:anonymous", "system:unauthenticated"):
            yield (
                f"It grants `{node.get('roleRef', 'name')}` to {subject['name']}, which is anyone who "
                "reaches the endpoint. Bind the role to a named group or service account."
            )


@resource_rule(tokens.ROLE)
def irsa_trust_scoped(node: Node, _: Options) -> Iterator[str]:
    """A role that trusts a cluster's OIDC provider names the service accounts that may assume it."""
    fix = "Add a StringEquals condition on `<issuer>:sub` with `system:serviceaccount:<namespace>:<name>`."
    for statement in blocks(dig(from_json(node.get("assumeRolePolicy")), "Statement")):
        federated = " ".join(map(text, listed(dig(statement, "Principal", "Federated"))))
        if statement.get("Effect") != "Allow" or not re.search(r"oidc-provider/oidc[.-]eks\.", federated):
            continue
        wildcards = list(_subject_wildcards(statement.get("Condition")))
        if not wildcards:
            yield f"Any service account of the cluster may assume it. {fix}"
        elif all(wildcards):  # Conditions all apply at once, so a single exact one is enough.
            yield f"Any service account that matches `{wildcards[0][0]}` may assume it. {fix}"


def _subject_wildcards(conditions: Any) -> Iterator[list[str]]:
    """For each condition that narrows the subject, those of its values that match more than one."""
    if not isinstance(conditions, dict):
        return
    for operator, tests in conditions.items():
        if "Not" not in operator and "String" in operator and isinstance(tests, dict):
            for key, subjects in tests.items():
                if key.lower().endswith(":sub"):
                    patterns = listed(subjects) if "Like" in operator else []
                    yield [pattern for pattern in patterns if re.search(r"[*?]", text(pattern))]
