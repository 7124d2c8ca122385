"""Find a cluster's node groups, by following references from each to its template, profile and role."""

from collections import Counter
from dataclasses import dataclass, replace

from eks_components.adopt.draft import free_key
from eks_components.adopt.terraform.machines import Machine
from eks_components.adopt.terraform.state import Resource, Values
from eks_components.adopt.terraform.takeover import Takeover


@dataclass(frozen=True)
class Group:
    key: str
    resource: Resource
    reference: Values  # Its block that names a launch template.
    machine: Machine
    role_arn: str
    profile: Resource | None = None
    shares_template: bool = False

    @property
    def managed(self) -> bool:
        return self.resource.type == "aws_eks_node_group"

    @property
    def template_id(self) -> str | None:
        template = self.machine.template
        return template.id if template else _template_id(self.reference)

    @property
    def owns_template(self) -> bool:
        """Whether the library makes the template: the group's alone, or one for a group that has none."""
        return not self.reference or (self.machine.template is not None and not self.shares_template)

    @property
    def subnet_ids(self) -> list[str]:
        return sorted(self.resource.texts("subnet_ids" if self.managed else "vpc_zone_identifier"))


def find_groups(takeover: Takeover) -> list[Group]:
    found = [_managed(takeover, resource) for resource in takeover.children("aws_eks_node_group")]
    for resource in filter(takeover.is_near, takeover.state.of("aws_autoscaling_group")):
        if group := _self_managed(takeover, resource):
            found.append(group)
    uses = Counter(group.template_id for group in found)
    groups: dict[str, Group] = {}
    for group in found:
        key = free_key(group.resource.key, groups)
        groups[key] = replace(group, key=key, shares_template=uses[group.template_id] > 1)
    return list(groups.values())


def _template_id(reference: Values) -> str | None:
    return reference.text("id") or reference.text("launch_template_id")


def _machine(takeover: Takeover, group: Resource, reference: Values) -> Machine:
    id_ = _template_id(reference)
    name = None if id_ else reference.text("name") or reference.text("launch_template_name")
    template = takeover.state.find("aws_launch_template", id=id_, name=name)
    configuration = takeover.state.find("aws_launch_configuration", name=group.text("launch_configuration"))
    return Machine(template or configuration or Values(group.place, {}))


def _managed(takeover: Takeover, resource: Resource) -> Group:
    reference = resource.block("launch_template")
    machine = _machine(takeover, resource, reference)
    return Group("", resource, reference, machine, resource.required("node_role_arn"))


def _self_managed(takeover: Takeover, resource: Resource) -> Group | None:
    mixed = resource.block("mixed_instances_policy").block("launch_template")
    reference = resource.block("launch_template") or mixed.block("launch_template_specification")
    machine = _machine(takeover, resource, reference)
    if not joins(takeover, resource, machine):
        return None
    wanted = machine.instance_profile
    # A data source will do: the old modules read a profile of the user's with one.
    profiles = [r for r in takeover.state.resources if r.type == "aws_iam_instance_profile"]
    profile = next((p for p in profiles if wanted and wanted in (p.text("name"), p.text("arn"))), None)
    role_arn = profile and _role_of(takeover, profile)
    if not role_arn:
        takeover.reasons[resource] = (
            "its template or instance profile is not in the state, so its role is unknown"
        )
        return None
    return Group("", resource, reference, machine, role_arn, profile)


def joins(takeover: Takeover, resource: Resource, machine: Machine) -> bool:
    tags = resource.tags | machine.instance_tags
    endpoint = (takeover.cluster.text("endpoint") or "").rstrip("/")
    return takeover.cluster_tag in tags or bool(endpoint and endpoint.encode() in machine.user_data)


def _role_of(takeover: Takeover, profile: Resource) -> str | None:
    name = profile.text("role")
    for role in takeover.state.resources:
        if role.type == "aws_iam_role" and name and role.text("name") == name:
            return role.text("arn")
    account = profile.required("arn").rpartition(":")[0]
    return profile.text("role_arn") or (name and f"{account}:role/{name}")
