"""Karpenter, and the controllers for which eksctl makes a service account with a well-known policy."""

from eks_components.adopt.draft import Tree, compact, unless
from eks_components.adopt.eksctl.context import Context
from eks_components.adopt.fields import Fields

# A short name -> the key that installs its controller, whose chart makes the service account.
_INSTALLED = {"autoScaler": "cluster_autoscaler", "awsLoadBalancerController": "load_balancer_controller"}
# These come with a service account of their own, and most need more than the file says.
_BY_HAND = {
    "certManager": "cert_manager: {zones: [ID]}",
    "ebsCSIController": "storage: true",
    "efsCSIController": "storage: {efs: true}",
    "externalDNS": "external_dns: {zones: [ID]}",
}


def karpenter_settings(karpenter: Fields, context: Context) -> Tree:
    """eksctl installs the chart at `version`. With none, only Karpenter's AWS side is made."""
    version = karpenter.text("version")
    karpenter.no_effect(
        "createServiceAccount", "the service account exists either way. Here the chart makes it."
    )
    if not karpenter.flag("withSpotInterruptionQueue", default=True):
        karpenter.refuse("withSpotInterruptionQueue", "the library always makes the queue. Delete this.")
    karpenter.unsupported(
        "defaultInstanceProfile",
        "Karpenter's nodes get a role. Delete this, and set `karpenter.role_arn` to yours.",
    )
    if version:
        karpenter.note(
            "version", "Karpenter starts no node until the spec has `node_pools`, or you make a NodePool."
        )
    _comes_from(karpenter, "karpenter")
    return compact(
        install=bool(version) or None,
        version=version,
        namespace="karpenter",
        mode="irsa" if context.irsa else None,
    )


def _short_names(account: Fields) -> list[str]:
    short_names = account.section("wellKnownPolicies")
    return [name for name in short_names if short_names.flag(name)]


def installed_by(account: Fields, context: Context) -> str | None:
    """The key of the controller that this service account is for, if the library installs that one."""
    names = _short_names(account)
    key = _INSTALLED.get(names[0]) if len(names) == 1 else None
    return None if key in context.controllers else key


def other_way(account: Fields) -> str:
    """A sentence for the refusal of a service account that a key of the spec would bring."""
    keys = [_BY_HAND[name] for name in _short_names(account) if name in _BY_HAND]
    return f" Or delete the item, and add `{keys[0]}` to the spec." if keys else ""


def add_controller(key: str, account: Fields, identity: Tree, context: Context) -> None:
    """`identity` is the account as a workload identity. The library's policy takes the place of eksctl's."""
    role = dict(identity.get("role", {}))
    own = {name: text for name, text in role.pop("inline_policies", {}).items() if name not in _INSTALLED}
    context.controllers[key] = compact(
        namespace=unless(identity["namespace"], "kube-system"),
        service_account=identity["service_account"],
        mode=identity.get("mode"),
        install=True if context.auto_mode and key == "load_balancer_controller" else None,
        role=role | compact(inline_policies=own),
    )
    _comes_from(account, key)
    account.note(
        "wellKnownPolicies", f"becomes `{key}`, which installs the controller too. Do not install it again."
    )


def _comes_from(fields: Fields, key: str) -> None:
    for path in ((key,), (key, "mode"), (key, "role"), (key, "values")):
        fields.report.origins[path] = fields.path
