"""Managed add-ons and Pod Identity associations."""

from eks_components.adopt.draft import Tree, compact, free_key, unless
from eks_components.adopt.source import parse_yaml, typed
from eks_components.adopt.terraform.harmless import is_plain_configuration
from eks_components.adopt.terraform.roles import role_settings
from eks_components.adopt.terraform.state import Resource
from eks_components.adopt.terraform.takeover import Takeover
from eks_components.errors import InputError
from eks_components.spec.addons import DEFAULT_ADDONS, POD_IDENTITY_AGENT


def addon_settings(takeover: Takeover) -> Tree:
    """The settings `addons` and `cni`."""
    addons: Tree = {}
    for addon in takeover.children("aws_eks_addon"):
        name = addon.required("addon_name")
        takeover.claim(f"eks.Addon/{name}", addon, f"{takeover.name}:{name}")
        conflicts = addon.text("resolve_conflicts_on_update") or addon.text("resolve_conflicts") or "NONE"
        addons[name] = compact(
            version=addon.text("addon_version"),
            values=_values(takeover, addon),
            conflicts=unless(conflicts.lower(), "overwrite"),
            keep=addon.flag("preserve") or None,
            tags=takeover.own_tags(addon.tags),
        )
    if addons:
        takeover.comment("addons", text="Delete an add-on's `version` to have it follow the cluster's.")
    has_cni = "vpc-cni" in addons or takeover.is_auto_mode
    for name in DEFAULT_ADDONS:
        if name not in addons and (name != "vpc-cni" or takeover.is_auto_mode):
            addons[name] = False
            takeover.comment("addons", name, text="Not a managed add-on of the state. `true` makes it one.")
    if not has_cni:
        takeover.comment(
            "cni", text="The CNI is not a managed add-on of the state. Delete this to make vpc-cni one."
        )
    return compact(cni=None if has_cni else "other", addons=addons)


def _values(takeover: Takeover, addon: Resource) -> Tree:
    text = addon.text("configuration_values") or "{}"
    if "configuration_values" not in addon.hidden:
        try:
            values = typed(parse_yaml(text, addon.address).value)
        except InputError:
            values = None
        if isinstance(values, dict) and is_plain_configuration(values):
            return values
    takeover.uncopied.append(f"configuration_values of {addon.address}")
    return {}


def workload_identities(takeover: Takeover, taken: set[str]) -> Tree:
    """`taken` are the keys whose resources a new key must not collide with."""
    associations = takeover.children("aws_eks_pod_identity_association")
    associations = [association for association in associations if not takeover.is_claimed(association)]
    has_agent = f"eks.Addon/{POD_IDENTITY_AGENT}" in takeover.claims
    if not has_agent and not takeover.is_auto_mode:
        takeover.reasons |= dict.fromkeys(associations, f"the state has no {POD_IDENTITY_AGENT} add-on")
        return {}
    arns = [association.required("role_arn") for association in associations]
    identities: Tree = {}
    for association, arn in zip(associations, arns, strict=True):
        key = free_key(association.required("service_account"), taken | identities.keys())
        id_ = f"{takeover.name},{association.required('association_id')}"
        takeover.claim(f"eks.PodIdentityAssociation/{key}", association, id_)
        identities[key] = compact(
            namespace=association.text("namespace"),
            service_account=association.text("service_account"),
            target_role_arn=association.text("target_role_arn"),
            # A role that two share must not go when one of them does.
            **({"role_arn": arn} if arns.count(arn) > 1 else role_settings(takeover, arn, key)),
        )
        if "target_role_arn" not in identities[key]:  # Only a role that chains has a default policy.
            identities[key].get("role", {}).pop("default_policies", None)
    return identities
