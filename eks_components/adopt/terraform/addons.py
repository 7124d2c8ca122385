"""Managed add-ons."""

from eks_components.adopt.draft import Tree, compact, unless
from eks_components.adopt.source import parse_yaml, typed
from eks_components.adopt.terraform.harmless import is_plain_configuration
from eks_components.adopt.terraform.identities import addon_identity, addon_namespace
from eks_components.adopt.terraform.state import Resource
from eks_components.adopt.terraform.takeover import Takeover
from eks_components.errors import InputError
from eks_components.spec.addons import DEFAULT_ADDONS


def addon_settings(takeover: Takeover) -> Tree:
    """The settings `addons` and `cni`."""
    addons: Tree = {}
    for addon in takeover.children("aws_eks_addon"):
        name = addon.required("addon_name")
        takeover.claim(f"eks.Addon/{name}", addon, f"{takeover.name}:{name}")
        conflicts = addon.text("resolve_conflicts_on_update") or addon.text("resolve_conflicts") or "NONE"
        addons[name] = compact(
            version=addon.text("addon_version"),
            namespace=addon_namespace(addon),
            values=_values(takeover, addon),
            conflicts=unless(conflicts.lower(), "overwrite"),
            keep=addon.flag("preserve") or None,
            identity=addon_identity(takeover, addon),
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
