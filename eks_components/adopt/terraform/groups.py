"""The settings of node groups of both kinds."""

from eks_components.adopt.draft import Tree, compact, unless
from eks_components.adopt.terraform.discovery import Group
from eks_components.adopt.terraform.hardware import processor_settings, requirements
from eks_components.adopt.terraform.harmless import leaves
from eks_components.adopt.terraform.lifecycle import lifecycle_settings
from eks_components.adopt.terraform.state import Resource
from eks_components.adopt.terraform.takeover import Takeover, naming, timeouts
from eks_components.adopt.terraform.user_data import node_settings
from eks_components.spec.images import CONTAINER_DISKS
from eks_components.spec.node_group import EKS_EFFECTS
from eks_components.spec.versions import LAST_AL2, minor

_EFFECTS = {eks: kubernetes for kubernetes, eks in EKS_EFFECTS.items()}


def os_of(takeover: Takeover, group: Group) -> str:
    family = (group.resource.text("ami_type") or "CUSTOM").partition("_")[0].lower()
    if family in CONTAINER_DISKS:
        return family
    return group.machine.os or ("al2" if minor(takeover.version) <= minor(LAST_AL2) else "al2023")


def group_settings(
    takeover: Takeover, group: Group, subnet_ids: list[str], shared_group_id: str | None
) -> Tree:
    os = os_of(takeover, group)
    settings = (_managed if group.managed else _self_managed)(takeover, group)
    settings |= lifecycle_settings(takeover, group) | compact(instance_requirements=requirements(group))
    if "instance_requirements" in settings:
        settings.pop("instance_types", None)
    if group.owns_template:
        settings |= node_settings(takeover, group) | processor_settings(group)
        settings |= compact(placement=_placement(takeover, group))
    own_image = "ami_id" in settings or settings.get("launch_template", {}).get("has_image")
    # Where a template of the user's holds the image and the user data, Linux needs no name.
    names_os = os == "windows" or "launch_template" not in settings or (group.managed and not own_image)
    # EKS tags a managed group itself, so the library adds only what describes its labels and taints.
    gets_tags = not group.managed or os == "windows" or settings.get("labels") or settings.get("taints")
    if own_image and names_os and not group.machine.os:
        guess = "A guess: the state does not show the image's OS."
        takeover.comment("node_groups", group.key, "os", text=guess)
    settings |= compact(
        os=(os if own_image else unless(os, "al2023")) if names_os else None,
        subnet_ids=unless(group.subnet_ids, subnet_ids),
        timeouts=timeouts(group.resource),
        autoscaler_tags=False if settings["min_size"] == 0 and gets_tags else None,  # It keeps its own.
    )
    if group.owns_template:
        for name, value in group.machine.settings(os, shared_group_id).items():
            settings.setdefault(name, value)
        if template := group.machine.template:
            takeover.claim(f"ec2.LaunchTemplate/{group.key}", template)
    elif template := group.machine.template:
        takeover.reasons[template] = "several groups use it, so the spec names it by its id"
    return settings


def machine_tags(group: Group) -> dict[str, str]:
    """The tags that reach the group's instances."""
    passed_down = {
        tag.required("key")
        for tag in ([] if group.managed else group.resource.tag_blocks)
        if str(tag.values.get("propagate_at_launch")).lower() == "true"
    }
    return {k: v for k, v in group.resource.tags.items() if k in passed_down} | group.machine.instance_tags


def _tags(takeover: Takeover, group: Group) -> Tree:
    automatic = takeover.cluster_tag
    # The cluster's `resource_tags` reach no instance, so a group whose instances have one repeats it.
    reach = takeover.machine_tags
    machines = {k: v for k, v in machine_tags(group).items() if k != automatic and reach.get(k) != v}
    own = {k: v for k, v in takeover.own_tags(group.resource.tags).items() if group.managed or k != automatic}
    # One key has one value in a spec, and the group's own tags must come out as they are.
    machines = {key: group.resource.tags.get(key, value) for key, value in machines.items()}
    return compact(tags=machines, resource_tags={k: v for k, v in own.items() if k not in machines})


def _template_by_id(group: Group) -> Tree:
    """The setting `launch_template`, for a template that stays with Terraform."""
    source, version = group.machine.source, group.reference.text("version") or "$Default"
    number = source.number("latest_version" if version == "$Latest" else "default_version") or 1
    custom = group.resource.text("ami_type") == "CUSTOM"
    return compact(
        id=group.template_id,
        version=int(version) if version.isdecimal() else number,
        has_image=bool(source.text("image_id") or custom) or None,
        has_instance_type=None if _listed_types(group) or requirements(group) else True,
    )


def _listed_types(group: Group) -> list[str]:
    if group.managed:
        return group.resource.texts("instance_types")
    overrides = group.resource.block("mixed_instances_policy").block("launch_template").blocks("override")
    return [name for override in overrides if (name := override.text("instance_type"))]


def _machines(takeover: Takeover, group: Group) -> Tree:
    if not group.owns_template:
        return compact(instance_types=_listed_types(group), launch_template=_template_by_id(group))
    source = group.machine.source
    single, image = source.text("instance_type"), source.text("image_id")
    if image:
        effect = "replaces the group" if group.managed else "rolls the nodes"
        advice = (
            "The image that the nodes run. Delete `ami_id` and `version` to follow the cluster's version\n"
            f"with the EKS-optimised image. That {effect}."
        )
        takeover.comment("node_groups", group.key, "ami_id", text=advice)
    return compact(
        instance_types=_listed_types(group) or ([single] if single else None),
        ami_id=image,
        version=takeover.version if image else None,
    )


def _managed(takeover: Takeover, group: Group) -> Tree:
    resource = group.resource
    name = resource.required("node_group_name")
    takeover.claim(f"eks.NodeGroup/{group.key}", resource, f"{takeover.name}:{name}")
    scaling, update = resource.block("scaling_config"), resource.block("update_config")
    settings = compact(
        **naming(resource, "node_group_name"),
        os_variant=_os_variant(resource.text("ami_type") or ""),
        capacity=unless((resource.text("capacity_type") or "ON_DEMAND").lower(), "on_demand"),
        **{size: scaling.number(size) for size in ("min_size", "desired_size", "max_size")},
        max_unavailable=update.number("max_unavailable") or None,
        max_unavailable_percent=unless(update.number("max_unavailable_percentage") or 33, 33),
        force_update=resource.flag("force_update_version") or None,
        labels=resource.mapping("labels"),
        taints=[
            compact(
                key=taint.text("key"),
                value=taint.text("value"),
                effect=_EFFECTS.get(taint.required("effect")),
            )
            for taint in resource.blocks("taint")
        ],
        disk_gb=(resource.number("disk_size") or None) if group.owns_template else None,
        ssh_key=resource.block("remote_access").text("ec2_ssh_key"),
        **_tags(takeover, group),
    )
    version = unless(resource.text("version"), takeover.version)
    return settings | _machines(takeover, group) | compact(version=version)


def _os_variant(ami_type: str) -> str | None:
    parts = ami_type.lower().split("_")
    if parts[0] == "windows":
        return "-".join(parts[1:3])
    return "fips" if "fips" in parts else None


def _self_managed(takeover: Takeover, group: Group) -> Tree:
    resource = group.resource
    takeover.claim(f"autoscaling.Group/{group.key}", resource, resource.required("name"))
    return compact(
        kind="self_managed",
        **naming(resource),
        **_machines(takeover, group),
        **_spot(group),
        min_size=resource.number("min_size"),
        desired_size=resource.number("desired_capacity"),
        max_size=resource.number("max_size"),
        **_tags(takeover, group),
    )


def _spot(group: Group) -> Tree:
    mix = group.resource.block("mixed_instances_policy").block("instances_distribution")
    source = group.machine.source
    if mix and mix.number("on_demand_percentage_above_base_capacity") < 100:
        spot = compact(
            on_demand_base=mix.number("on_demand_base_capacity") or None,
            on_demand_percent=mix.number("on_demand_percentage_above_base_capacity") or None,
            strategy=unless(mix.text("spot_allocation_strategy"), "price-capacity-optimized"),
            max_price=mix.text("spot_max_price"),
        )
        return compact(capacity="spot", spot=spot)
    market = source.block("instance_market_options").text("market_type")
    return {"capacity": "spot"} if source.text("spot_price") or market == "spot" else {}


def _placement(takeover: Takeover, group: Group) -> Tree:
    """A placement group that only this group's template names becomes the group's own."""
    placement = group.machine.source.block("placement")
    name = placement.text("group_name")
    if ("node_groups", group.key, "placement") in takeover.declined:
        return {}
    own = takeover.state.find("aws_placement_group", name=name)
    users = (r for r in takeover.state.resources if r is not own and r.managed and name in _placed_in(r))
    settings = compact(tenancy=unless(placement.text("tenancy"), "default"))
    if own and takeover.is_near(own) and set(users) <= {group.machine.template, group.resource}:
        takeover.claim(f"ec2.PlacementGroup/{group.key}", own, name)
        return settings | {"strategy": own.text("strategy")}
    return settings | compact(group_name=name)


def _placed_in(resource: Resource) -> list[object]:
    paths = ("placement.group_name", "placement_group")
    return [value for path, value in leaves(resource.whole) if path in paths]


def instance_profile_settings(takeover: Takeover, group: Group, role: Tree, *, shared: bool) -> Tree:
    """Claim a self-managed group's instance profile if it is the group's alone."""
    profile = group.profile
    if profile is None or not group.owns_template:
        return {}
    if profile.managed and not shared and profile not in takeover.shared:
        takeover.claim(f"iam.InstanceProfile/{group.key}", profile, profile.required("name"))
        return {}
    takeover.reasons[profile] = "several groups use it"
    return {"instance_profile_arn": profile.required("arn")} if "role_arn" in role else {}
