"""What a planned update does to each resource, with a node group and its launch template taken as one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from eks_components.errors import InputError
from eks_components.facts import tokens
from eks_components.rehearsal.arguments import changed_arguments
from eks_components.rehearsal.nouns import NAMED, counted, noun_of
from eks_components.rehearsal.particulars import is_between_groups, particulars
from eks_components.rehearsal.report import Stops, Verb
from eks_components.sandbox import Operation
from eks_components.testing import Plan, Resource
from eks_components.testing.replacement import changed, differs

Key = tuple[str, str]
"""What a resource is called, and its name less that of the Platform."""

GROUP = noun_of(tokens.NODE_GROUP)
_PLATFORM = "cluster"
_GROUPS = (tokens.NODE_GROUP, tokens.AUTO_SCALING_GROUP)
_POOL = "kubernetes:karpenter.sh/v1:NodePool"
_TAGS = (tokens.EC2_TAG, tokens.GROUP_TAG)
_DEFAULT_TAGS = "aws:defaultTags"
_ROLL_MANAGED = ("version", "releaseVersion", "launchTemplate")
_ROLL_SELF_MANAGED = ("launchTemplate", "mixedInstancesPolicy", "vpcZoneIdentifiers")


@dataclass(frozen=True)
class Effect:
    verb: Verb
    type: str
    name: str
    detail: str = ""
    particulars: tuple[str, ...] = ()
    inputs: Any = None
    """The new ones, by which two effects on one resource are told apart."""

    @property
    def key(self) -> Key:
        return noun_of(self.type), self.name

    @property
    def subject(self) -> str:
        return f"the {self.key[0]}" if self.name == _PLATFORM else " ".join(self.key)

    @property
    def is_main(self) -> bool:
        """Whether a report names it, however much else changes."""
        return self.type in (*NAMED, _POOL)

    @property
    def stops(self) -> Stops:
        if self.verb not in ("deletes", "replaces", "rolls"):
            return "nothing"
        has_nodes = self.type in (*_GROUPS, tokens.FARGATE_PROFILE, _POOL)
        return "the cluster" if self.type == tokens.CLUSTER else "nodes" if has_nodes else "nothing"


def effects(old: Plan, new: Plan) -> dict[Key, Effect]:
    """`new` was planned as an update of `old`. Raises `InputError` for what the engine would refuse."""
    kept = {(each.was or each).urn for each in new.resources}
    gone = [each for each in old.resources if each.urn not in kept]
    for each in (*gone, *(r for r in new.resources if r.replaced_by and r.was and r.was.protect)):
        if each.protect and each.custom:
            raise InputError(
                f"{each} is protected, so Pulumi would not delete or replace it. Deploy with `protect` and "
                "`deletion_protection` off first."
            )
    found: dict[Key, Effect] = {}
    for effect in (*_of_new(new), *_of_pools(new), *(_of_gone(old, each) for each in gone if _is_real(each))):
        if effect.type in _TAGS:  # To a user these are no resources, and a new group's are no news.
            effect = _TAGGING
        earlier = found.get(effect.key)
        is_successor = earlier and earlier.verb == "creates" and effect.verb == "deletes"
        found[effect.key] = replace(effect, verb="replaces") if is_successor else effect
    if old.config.get(_DEFAULT_TAGS) != new.config.get(_DEFAULT_TAGS):
        found[_TAGGING.key] = _TAGGING
    return found


_TAGGING = Effect("updates", "tags", _PLATFORM)


def _is_real(resource: Resource) -> bool:
    return resource.custom and not resource.type.startswith(("pulumi-python:", "pulumi:"))


def _name(plan: Plan, resource: Resource) -> str:
    """A group stays the same group across a change of its kind or generation."""
    if resource.type == _POOL:
        return str(resource.inputs["metadata"]["name"])
    named = plan[resource.parent] if resource.type in _GROUPS and resource.parent else resource
    return named.name.removeprefix(f"{_PLATFORM}-")


def _of_gone(plan: Plan, old: Resource) -> Effect:
    name = _name(plan, old)
    if old.retain_on_delete or old.inputs.get("skipDestroy"):
        return Effect("stops managing", old.type, name)
    lines = tuple(particulars(old.type, name, old.inputs, {}))
    return Effect("deletes", old.type, name, _size(old), lines)


def _of_new(plan: Plan) -> Iterator[Effect]:
    has_new_cluster = any(each.replaced_by for each in plan.resources if each.type == tokens.CLUSTER)
    for new in filter(_is_real, plan.resources):
        old, name = new.was, _name(plan, new)
        is_routine = has_new_cluster and is_between_groups(new.type, new.inputs)
        lines = (
            () if is_routine else tuple(particulars(new.type, name, old.inputs if old else {}, new.inputs))
        )
        verb, detail = _verb(new)
        if verb and not (new.type == tokens.LAUNCH_TEMPLATE and verb == "updates" and _has_new_version(new)):
            yield Effect(verb, new.type, name, detail, lines, new.inputs)


def _of_pools(plan: Plan) -> Iterator[Effect]:
    """Karpenter and Auto Mode replace the nodes that no longer match their pool, class or cluster."""
    cluster = plan.one(tokens.CLUSTER)
    if not cluster.was or cluster.replaced_by:
        return
    is_upgraded = _differs(cluster, "version")
    before, now = (
        each.inputs.get("computeConfig", {}).get("nodePools", []) for each in (cluster.was, cluster)
    )
    for name in (name for name in before if is_upgraded or name not in now):  # Auto Mode's own.
        yield Effect("rolls" if name in now else "deletes", _POOL, name)
    for pool in (each for each in plan.resources if each.type == _POOL and each.was and not each.replaced_by):
        classes = [each for each in plan.children(plan[str(pool.parent)]) if each.type.endswith("NodeClass")]
        has_drifted = _differs(pool, "spec.template") or any(_differs(each, "spec") for each in classes)
        if has_drifted or is_upgraded:
            yield Effect("rolls", _POOL, _name(plan, pool))


def _differs(new: Resource, path: str) -> bool:
    return not new.was or differs(new.was.inputs, new.inputs, path)


def _has_new_version(template: Resource) -> bool:
    """Its group then changes too, and stands for it."""
    return bool(template.was and template.was.outputs["latestVersion"] != template.outputs["latestVersion"])


def _verb(new: Resource) -> tuple[Verb | None, str]:
    if not (old := new.was):
        return "imports" if new.import_id else "creates", _size(new)
    if new.replaced_by:
        return "replaces", "all that runs in it is lost" if new.type == tokens.CLUSTER else _size(old)
    if _rolls(new.type, old.inputs, new.inputs):
        return "rolls", _size(old)
    keys = changed(old.inputs, new.inputs)
    update = Operation("update", new.type, new.name, new.urn, old_inputs=old.inputs, new_inputs=new.inputs)
    details = (text for text in changed_arguments(update, keys) if "eks-components/" not in text)
    return "updates" if keys else None, "; ".join(details)


def _rolls(type_: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    """An argument that is left out keeps its value."""
    keys: tuple[str, ...] = ()
    if type_ == tokens.NODE_GROUP:
        keys = _ROLL_MANAGED
    elif type_ == tokens.AUTO_SCALING_GROUP and "instanceRefresh" in new:
        keys = _ROLL_SELF_MANAGED
    return any(key in new and differs(old, new, key) for key in keys)


def _size(resource: Resource) -> str:
    if resource.type not in _GROUPS:
        return ""
    size = resource.inputs.get("scalingConfig", {}).get("desiredSize", resource.inputs.get("desiredCapacity"))
    return f"{counted(size, 'node')} as configured" if isinstance(size, int) else ""
