"""Who may call the cluster: the auth mode, access entries, identity mappings and OIDC login."""

from eks_components.adopt.access_entries import entries_for
from eks_components.adopt.aws_auth import Mappings, Row, last_of_each
from eks_components.adopt.draft import Tree, compact, free_key, unless
from eks_components.adopt.fields import Fields


def access_settings(config: Fields, prefer_entries: bool) -> Tree:
    access = config.section("accessConfig")
    mode = access.text("authenticationMode") or "API_AND_CONFIG_MAP"
    entries = _entries(access)
    mappings = _mappings(config)
    as_entries = prefer_entries or mode == "API"
    if as_entries:
        entries |= entries_for(mappings, config.report, taken=entries)
    settings = compact(
        auth_mode=mode,
        access_entries=entries,
        aws_auth=None if as_entries else mappings.settings(),
    )
    return settings | _creator(access, mode)


def _creator(access: Fields, mode: str) -> Tree:
    key = "bootstrapClusterCreatorAdminPermissions"
    if access.flag(key, default=True):
        return {}  # By default the first deployer is an admin here too.
    if mode == "API":
        return {"admins": []}
    access.refuse(
        key,
        f"in {mode} mode the deployer writes aws-auth, so it stays an admin. "
        "Delete this, or set `authenticationMode: API`.",
    )
    return {}


def _entries(access: Fields) -> Tree:
    entries: Tree = {}
    for entry in access.sections("accessEntries"):
        principal = entry.required("principalARN")
        key = free_key(principal.rpartition("/")[2], entries)
        access.report.origins["access_entries", key] = entry.path
        entries[key] = compact(
            principal=principal,
            type=unless(entry.text("type"), "STANDARD"),
            username=entry.text("kubernetesUsername"),
            groups=entry.texts("kubernetesGroups"),
            policies=[access_policy(policy) for policy in entry.sections("accessPolicies")],
        )
    return entries


def access_policy(policy: Fields) -> Tree:
    scope = policy.section("accessScope")
    kind, namespaces = scope.text("type"), scope.texts("namespaces")
    wanted = "namespace" if namespaces else "cluster"
    # A guess could widen the policy to the whole cluster.
    if kind != wanted and (kind or ("namespaces" in scope and not namespaces)):
        scope.refuse("type", "must be `namespace` with some `namespaces`, or `cluster` with none. Write one.")
    return compact(name=policy.required("policyARN"), namespaces=namespaces)


def _mappings(config: Fields) -> Mappings:
    rows: list[Row] = []
    accounts = []
    for mapping in config.sections("iamIdentityMappings"):
        if mapping.asks("serviceName"):
            mapping.refuse_all(
                f"the mapping for the service {mapping.text('serviceName')!r} needs a Kubernetes Role and "
                "RoleBinding. Delete it, make those yourself, "
                "and add its row to `aws_auth.roles`."
            )
        elif account := mapping.text("account"):
            accounts.append(account)
        else:
            arn, groups = mapping.required("arn"), tuple(mapping.texts("groups"))
            if any(row.arn == arn for row in rows) and mapping.flag("noDuplicateARNs"):
                mapping.refuse("noDuplicateARNs", f"an earlier item maps {arn} too. Keep one of the two.")
            rows.append(Row(arn, mapping.text("username"), groups, mapping.path))
        mapping.spare("noDuplicateARNs", "a spec never has two rows for one ARN.")
    rows = last_of_each(rows, config.report)
    return Mappings(
        roles=[row for row in rows if ":role/" in row.arn],
        users=[row for row in rows if ":role/" not in row.arn],
        accounts=accounts,
    )


def oidc_login(config: Fields) -> Tree:
    providers: Tree = {}
    for name, provider in config.sections_by("identityProviders", "name").items():
        if (kind := provider.text("type")) not in (None, "oidc"):
            provider.refuse_all(f"EKS has no identity provider of the type {kind!r}. Write `type: oidc`.")
            continue
        providers[name] = compact(
            issuer_url=provider.required("issuerURL"),
            client_id=provider.required("clientID"),
            username_claim=provider.text("usernameClaim"),
            username_prefix=provider.text("usernamePrefix"),
            groups_claim=provider.text("groupsClaim"),
            groups_prefix=provider.text("groupsPrefix"),
            required_claims=provider.labels("requiredClaims"),
        )
    return providers
