"""Managed add-ons, with those that eksctl installs unasked."""

from eks_components.adopt.draft import Tree, compact, unless
from eks_components.adopt.eksctl.context import Context
from eks_components.adopt.eksctl.identities import pod_identity
from eks_components.adopt.eksctl.policies import attached_policies, embedded, refuse_short_names
from eks_components.adopt.fields import Fields
from eks_components.spec.addons import DEFAULT_ADDONS, USUAL_ROLES

# Add-on -> its namespace, its service account, and the policy that eksctl gives it when told of none.
_ACCOUNTS = {
    "vpc-cni": ("kube-system", "aws-node", "AmazonEKS_CNI_Policy"),
    **USUAL_ROLES,
}
_NEED_NO_ROLE = ("coredns", "kube-proxy", "metrics-server", "eks-pod-identity-agent", "snapshot-controller")
_MOVE = "Move this one to `iam.podIdentityAssociations`."
_OWN_IDENTITY = "Give it `podIdentityAssociations`, with the name of its service account."


def addon_settings(config: Fields, context: Context, groups: Tree, *, auto_mode: bool) -> Tree:
    """The settings `addons` and `cni`."""
    options = config.section("addonsConfig")
    listed = config.sections_by("addons", "name")
    options.flag("autoApplyPodIdentityAssociations")  # It may have no add-on to apply to.
    for name, addon in listed.items():
        config.report.origins["addons", name] = addon.path
    addons: Tree = {name: _addon(name, fields, options, context) or True for name, fields in listed.items()}
    if options.flag("disableDefaultAddons"):
        addons |= {name: False for name in DEFAULT_ADDONS if name not in listed}
        return compact(cni=None if "vpc-cni" in listed or auto_mode else "other", addons=addons)
    if "vpc-cni" not in listed and not auto_mode:
        unlisted = Fields(None, ("addons",), config.report)
        addons |= compact(**{"vpc-cni": _addon("vpc-cni", unlisted, options, context)})
    if auto_mode or any(map(_runs_any_pod, groups.values())):  # Or it would never turn active.
        addons.setdefault("metrics-server", True)
    return compact(addons=addons)


def _runs_any_pod(group: Tree) -> bool:
    return group.get("os") != "windows" and not group.get("taints") and group["desired_size"] > 0


def _addon(name: str, addon: Fields, options: Fields, context: Context) -> Tree:
    addon.spare("owners publishers types", "it only narrows eksctl's search for the add-on.")
    return compact(
        version=addon.text("version"),
        namespace=_namespace(addon),
        values=embedded(addon, "configurationValues"),
        conflicts=unless((addon.text("resolveConflicts") or "overwrite").lower(), "overwrite"),
        identity=_identity(name, addon, options, context),
        tags=addon.labels("tags"),
    )


def _namespace(addon: Fields) -> str | None:
    return addon.section("namespaceConfig").text("namespace")


def _identity(name: str, addon: Fields, options: Fields, context: Context) -> Tree | None:
    asked = addon.flag("useDefaultPodIdentityAssociations")
    usual_wanted = asked or options.flag("autoApplyPodIdentityAssociations")
    if associations := addon.sections("podIdentityAssociations"):
        for extra in associations[1:]:
            extra.refuse_all(f"an add-on has one identity here. {_MOVE}")
        _refuse_irsa(addon, "cannot go with `podIdentityAssociations`. Delete one of the two.")
        for key in ("disableSessionTags", "policy", "targetRoleARN"):
            if associations[0].asks(key):
                associations[0].refuse(key, f"EKS has no such setting for an add-on. {_MOVE}")
        return pod_identity(associations[0], context) | compact(namespace=_namespace(addon))
    if name not in _ACCOUNTS:
        _refuse_irsa(addon, f"the service account of {name} is not looked up. Delete this. {_OWN_IDENTITY}")
        if usual_wanted and name not in _NEED_NO_ROLE:
            addon.refuse(
                "useDefaultPodIdentityAssociations" if asked else "name",
                f"the role that AWS recommends for {name} is not looked up. {_OWN_IDENTITY} "
                "If it needs none, turn the default associations off.",
            )
        return None
    namespace, account, usual_policy = _ACCOUNTS[name]
    identity = compact(
        namespace=unless(_namespace(addon) or namespace, "kube-system"), service_account=account
    )
    usual = {"policies": {usual_policy.rpartition("/")[2]: usual_policy}}
    if name == "vpc-cni" and context.ipv6:
        usual = {}  # AWS has no policy for it. The node role's own serves the CNI.
    if usual_wanted and usual:
        _refuse_irsa(addon, f"cannot go with the default associations. Delete this. {_OWN_IDENTITY}")
        return identity | {"role": compact(permissions_boundary=addon.text("permissionsBoundary"), **usual)}
    if not context.irsa:
        _refuse_irsa(addon, "needs `iam.withOIDC: true`. Add that.")
        return None
    if role_arn := addon.text("serviceAccountRoleARN"):
        refuse_short_names(addon.section("wellKnownPolicies"), "serviceAccountRoleARN")
        return identity | {"mode": "irsa", "role_arn": role_arn}
    if policies := attached_policies(addon, context) or usual:
        role = compact(permissions_boundary=addon.text("permissionsBoundary"), **policies)
        return identity | {"mode": "irsa", "role": role}
    return None


def _refuse_irsa(addon: Fields, message: str) -> None:
    for key in ("attachPolicy", "attachPolicyARNs", "serviceAccountRoleARN"):
        addon.unsupported(key, message)
    for name in (short_names := addon.section("wellKnownPolicies")):
        short_names.refuse_if_on(name, message)
