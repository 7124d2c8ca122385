"""Access entries, aws-auth and OIDC login."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from eks_components.adopt.aws_auth import Mappings, read_mappings
from eks_components.adopt.draft import Tree, compact, free_key, unless
from eks_components.adopt.fields import Fields, Report
from eks_components.adopt.terraform.state import Resource
from eks_components.adopt.terraform.takeover import Claim, Takeover
from eks_components.render.iam import access_policy_name, default_username
from eks_components.render.names import arn_key, without_path

_CONFIG_MAPS = ("kubernetes_config_map", "kubernetes_config_map_v1", "kubernetes_config_map_v1_data")
_LOGIN = ("issuer_url", "client_id", "username_claim", "username_prefix", "groups_claim", "groups_prefix")


@dataclass
class NodeRole:
    """The role of some of the cluster's compute."""

    key: str  # Under which the library makes it, and its access entry.
    by_eks: bool = False  # EKS launches some of its nodes, and so has made its entry.
    by_us: bool = False  # It serves a self-managed group, so the library wants an entry of its own.


def access_settings(takeover: Takeover, node_roles: Mapping[str, NodeRole], aws_auth: list[Resource]) -> Tree:
    settings: Tree = {"auth_mode": takeover.auth_mode}
    if takeover.auth_mode != "CONFIG_MAP":
        takeover.comment(
            "admins", text="Adopting gives nobody new access: `access_entries` has the entries that exist."
        )
        settings |= {"admins": []} | compact(access_entries=_entries(takeover, node_roles))
    else:
        takeover.notes += [
            f"When you leave CONFIG_MAP, EKS makes the entry of {arn}, which both kinds of group use. "
            "In that update, import it: "
            f"`eks.AccessEntry/{role.key}: {{id: '{takeover.name}:{arn}', ignore: [tags]}}`."
            for arn, role in node_roles.items()
            if role.by_eks and role.by_us
        ]
    if takeover.auth_mode != "API" and aws_auth:
        settings |= compact(aws_auth=_aws_auth(takeover, node_roles, aws_auth))
    elif takeover.auth_mode != "API":
        settings["aws_auth"] = False
        takeover.comment("aws_auth", text="Terraform never wrote it. Delete this to have the library do so.")
    else:
        takeover.rewritten += aws_auth  # EKS ignores it, and its provider goes with the cluster's code.
    return settings | compact(oidc_login=_oidc_login(takeover))


def _needs_its_row(takeover: Takeover, arn: str, role: NodeRole) -> bool:
    """Whether nothing but aws-auth lets its nodes in."""
    return takeover.auth_mode == "CONFIG_MAP" or not (role.by_eks or takeover.has_entry(arn))


def _entries(takeover: Takeover, node_roles: Mapping[str, NodeRole]) -> Tree:
    found = {entry.required("principal_arn"): entry for entry in takeover.children("aws_eks_access_entry")}
    for arn, role in node_roles.items():
        entry = found.pop(arn, None)
        if _needs_its_row(takeover, arn, role):
            takeover.omit.append(f"eks.AccessEntry/{role.key}")
        elif role.by_us:
            takeover.claims[f"eks.AccessEntry/{role.key}"] = Claim(f"{takeover.name}:{arn}", entry)
        elif entry:
            takeover.reasons[entry] = "EKS looks after the entries of managed groups and Fargate profiles"
    entries: Tree = {}
    for arn, entry in found.items():
        if takeover.is_claimed(entry):
            continue
        takeover.claim(f"eks.AccessEntry/{arn_key(arn)}", entry, f"{takeover.name}:{arn}")
        standard = (entry.text("type") or "STANDARD") == "STANDARD"
        username = entry.text("user_name") or ""
        entries[free_key(entry.key, entries)] = compact(
            principal=arn,
            type=unless(entry.text("type"), "STANDARD"),
            username=username if standard and username not in ("", default_username(arn)) else None,
            groups=entry.texts("kubernetes_groups") if standard else None,
            policies=claim_access_policies(takeover, arn, arn_key(arn)),
        )
    return entries


def claim_access_policies(takeover: Takeover, principal: str, key: str) -> list[Tree]:
    """Returns the `policies` of the principal's entry."""
    policies = []
    for association in takeover.children("aws_eks_access_policy_association"):
        if association.text("principal_arn") == principal:
            arn = association.required("policy_arn")
            name = access_policy_name(arn)
            takeover.claim(
                f"eks.AccessPolicyAssociation/{key}-{name}", association, f"{takeover.name}#{principal}#{arn}"
            )
            namespaces = association.block("access_scope").texts("namespaces")
            policies.append(compact(name=name, namespaces=namespaces))
    return policies


def find_aws_auth(takeover: Takeover, node_role_arns: Iterable[str]) -> list[Resource]:
    ours = {without_path(arn).lower() for arn in node_role_arns}
    return [each for each in takeover.state.of(*_CONFIG_MAPS) if _is_our_aws_auth(takeover, each, ours)]


def _aws_auth(takeover: Takeover, node_roles: Mapping[str, NodeRole], found: list[Resource]) -> Tree:
    takeover.notes.append(
        "Deploy as a principal that may edit aws-auth, from a machine that reaches the endpoint."
    )
    ours = {without_path(arn).lower() for arn in node_roles}
    needy = {without_path(a).lower() for a, role in node_roles.items() if _needs_its_row(takeover, a, role)}
    takeover.rewritten += found
    report = Report(takeover.state.source)
    data = {key: text for resource in found for key, text in resource.mapping("data").items()}
    mappings = read_mappings(Fields(data, (), report))
    if report.mistakes or not data:
        faulty = ", ".join(mistake.key for mistake in report.mistakes)  # A message would quote the text.
        why = (
            f"see what `eks-components convert` says of {faulty}."
            if data
            else "the state does not show them."
        )
        takeover.notes.append(
            f"The rows of aws-auth stay as they are, but the spec does not list them: {why}"
        )
        return {"node_rows": False} if ours - needy else {}
    roles = [row for row in mappings.roles if row.arn.lower() not in ours]
    people = Mappings([row for row in roles if not row.node_kind], mappings.users, mappings.accounts)
    nodes = [compact(arn=row.arn, kind=unless(row.node_kind, "linux")) for row in roles if row.node_kind]
    unlisted = ours - {row.arn.lower() for row in mappings.roles}
    takeover.notes += [
        f"The state shows no aws-auth row for {arn}. Its nodes need one, so it is written if it is missing."
        for arn in sorted(unlisted & needy)
    ]
    no_rows = {"node_rows": False} if unlisted - needy else {}
    return no_rows | people.settings() | compact(node_roles=nodes)


def _is_our_aws_auth(takeover: Takeover, resource: Resource, node_role_arns: set[str]) -> bool:
    metadata = resource.block("metadata")
    if (metadata.text("name"), metadata.text("namespace")) != ("aws-auth", "kube-system"):
        return False
    clusters = takeover.state.of("aws_eks_cluster")
    waited_for = [cluster for cluster in clusters if cluster.block_address in resource.depends_on]
    if len(waited_for or clusters) == 1:
        return takeover.cluster in (waited_for or clusters)
    rows = resource.mapping("data").get("mapRoles", "").lower()
    return any(re.search(rf"{re.escape(arn)}(?![\w+=.@-])", rows) for arn in node_role_arns)


def _oidc_login(takeover: Takeover) -> Tree:
    logins = {}
    for config in takeover.children("aws_eks_identity_provider_config"):
        if "oidc" in config.hidden:
            takeover.reasons[config] = "its settings may hold a secret"
            continue
        oidc = config.block("oidc")
        name = oidc.required("identity_provider_config_name")
        takeover.claim("eks.IdentityProviderConfig/login", config, f"{takeover.name}:{name}")
        logins[name] = compact(
            **{key: oidc.text(key) for key in _LOGIN}, required_claims=oidc.mapping("required_claims")
        )
    return logins
