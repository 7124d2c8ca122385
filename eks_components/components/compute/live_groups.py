"""Ask AWS about a group's live self, whatever name or kind it had in the last update."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any

import pulumi
import pulumi_aws as aws
from pulumi import Input, InvokeOptions, Output, ResourceOptions

from eks_components.components.core.lookups import Lookups
from eks_components.components.core.outputs import if_known, known, refuse
from eks_components.components.core.ref import ClusterRef, wiring_of
from eks_components.components.core.wiring import Wiring
from eks_components.components.guards import Pin
from eks_components.internals import kept_on
from eks_components.render import names
from eks_components.render.live_groups import Declared, LiveGroup, Search, may_be_dropped
from eks_components.render.scaling import DESIRED_SIZE_TAG, GROUP_TAG, LiveSize


@dataclass(frozen=True)
class Found:
    size: LiveSize | None = None
    replaces: str | None = None
    names: tuple[str, ...] = ()  # Of its own groups that were there before this update.
    proven: tuple[str, ...] = ()  # Those of them that are surely its own.
    marked: str | None = None  # The name of the one that this release has deployed before.


@dataclass
class _Stack:
    """The groups that this program has declared."""

    groups: list[tuple[Wiring, Declared]] = field(default_factory=list)

    @cached_property
    def pin(self) -> Pin:
        """What tells this stack from others with groups in the same cluster, even once it is renamed."""
        token = names.digest(pulumi.get_project(), pulumi.get_stack(), length=16)
        return Pin("eks-components-groups", key="", value=token, follow=False, opts=ResourceOptions())


class LiveGroups:
    def __init__(self, group: Declared, cluster: ClusterRef, lookups: Lookups) -> None:
        self._group, self._cluster, self._lookups = group, cluster, lookups
        self._stack = kept_on(pulumi.runtime.get_root_resource(), _Stack)
        self._stack.groups.append((wiring_of(cluster), group))
        # Only one stack has the cluster, so its name can stand for that stack.
        self._token = cluster.name if wiring_of(cluster).owner else self._stack.pin.value
        self.mark = Output.concat(self._token, "/", group.key)

    def find(self, exists: Output[bool], template_id: Input[str], role_arn: Input[str]) -> Output[Found]:
        """Read as late as can be, and never on a stack's first preview."""
        cluster = self._cluster
        deployed = True if wiring_of(cluster).owner else known(self._stack.pin.id)

        def read(values: list[Any]) -> Any:
            has_cluster, has_lock, was_deployed = values
            # A new group looks too: it may take the place of another.
            if not (has_cluster and (has_lock or (was_deployed and pulumi.runtime.is_dry_run()))):
                return Found()
            return Output.all(self._token, if_known(template_id), if_known(role_arn)).apply(self._search)

        return Output.all(known(cluster.endpoint), exists, deployed).apply(read)

    def _search(self, values: list[Any]) -> Output[Found]:
        group, wiring, declared = self._group, wiring_of(self._cluster), self._stack.groups
        token, template_id, role_arn = values

        def search() -> Search:
            in_cluster = [each for its_wiring, each in declared if its_wiring is wiring]
            return Search(group, token, [each for _, each in declared], in_cluster, template_id, role_arn)

        def widen(named: list[LiveGroup]) -> Any:
            if any(each.serves for each in search().own(named)):
                return named
            return Output.all(*(self._read(kind, bool, self._lookups.ask) for kind in _KINDS)).apply(
                lambda kinds: [each for groups in kinds for each in groups]
            )

        named = self._read(group.spec.kind, group.could_be_named, self._ask_now)
        return named.apply(widen).apply(lambda live: _judge(search(), live))

    def _ask_now(self, function: Callable[..., Output[Any]], **args: Any) -> Output[Any]:
        """An answer that another group got earlier in the update may be minutes old."""
        return function(**args, opts=InvokeOptions(provider=self._lookups.provider))

    def _read(self, kind: str, wanted: Callable[[str], bool], ask: Any) -> Output[list[LiveGroup]]:
        listed = _KINDS[kind][0](self._lookups.ask, self._cluster.name)
        return _described(kind, listed, self._cluster.name, wanted, ask)


def strays(cluster: ClusterRef, lookups: Lookups, claimed: Output[list[str]]) -> Output[list[LiveGroup]]:
    """The live groups, beside `claimed`, that the cluster's own stack may have dropped from its program."""
    ask, name = lookups.ask, cluster.name
    declared = kept_on(pulumi.runtime.get_root_resource(), _Stack).groups

    def read(values: list[Any]) -> Output[list[LiveGroup]]:
        token, names_, _ = values
        lists = {
            "managed": _list_managed(ask, name),
            "self_managed": _list_self_managed(ask, name, DESIRED_SIZE_TAG),
        }
        kinds = [_described(kind, lists[kind], name, lambda n: n not in names_, ask) for kind in lists]
        return Output.all(*kinds).apply(
            lambda found: [
                each
                for each in chain(*found)
                if each.serves and may_be_dropped(each, token, [group for _, group in declared])
            ]
        )

    return Output.all(name, claimed, cluster.endpoint).apply(read)


def _described(
    kind: str, listed: Output[Any], cluster: Output[str], wanted: Callable[[str], bool], ask: Any
) -> Output[list[LiveGroup]]:
    def read(answer: Any) -> Any:
        return Output.all(*(_KINDS[kind][1](ask, cluster, n) for n in answer.names or [] if wanted(n)))

    groups: Output[Any] = listed.apply(read)
    return groups.apply(lambda found: [each for each in found if each])


def _judge(search: Search, live: list[LiveGroup]) -> Found:
    name, spec, own = search.group.name, search.group.spec, search.own(live)
    if any(each.never_started and each.name == spec.name for each in own):
        refuse(
            name,
            f"{spec.name} failed to start, and its replacement cannot have the same name. Change its `name`, "
            "or delete it with `aws eks delete-nodegroup` and run `pulumi up --refresh`.",
        )
    if dropped := search.outsized_by(live):
        refuse(
            name,
            f"this new group would start at {spec.desired_size} nodes, while the same update deletes "
            f"{' and '.join(f'{each.name}, which has {each.desired}' for each in dropped)}. "
            "State the `desired_size` that the new group needs, with a `max_size` that allows it.",
        )
    current = search.current(live)
    return Found(
        size=current.size if current else None,
        replaces=search.replaces(live),
        names=tuple(each.name for each in own),
        proven=tuple(each.name for each in own if search.is_own(each)),
        marked=current.name if current and current in own and GROUP_TAG in current.tags else None,
    )


def _list_managed(ask: Any, cluster: Output[str]) -> Any:
    return ask(aws.eks.get_node_groups_output, cluster_name=cluster)


def _read_managed(ask: Any, cluster: Output[str], name: str) -> Any:
    def described(group: Any) -> LiveGroup:
        sizes, template = group.scaling_configs[0], _first(group.launch_templates)
        return LiveGroup(
            name,
            "managed",
            int(sizes.desired_size),
            group.tags or {},
            status=group.status,
            bounds=(sizes.min_size, sizes.max_size),
            instance_types=group.instance_types or (),
            role_arn=group.node_role_arn,
            template_id=template and template.id,
            template_name=template and template.name,
        )

    return ask(aws.eks.get_node_group_output, cluster_name=cluster, node_group_name=name).apply(described)


def _list_self_managed(ask: Any, cluster: Output[str], *tags: str) -> Any:
    keys = (Output.concat(names.CLUSTER_TAG, cluster), *tags)
    # In spite of its name, this function lists Auto Scaling groups.
    return ask(
        aws.autoscaling.get_ami_ids_output, filters=[{"name": "tag-key", "values": [key]} for key in keys]
    )


def _read_self_managed(ask: Any, _cluster: Output[str], name: str) -> Any:
    def described(group: Any) -> LiveGroup | None:
        tags = {tag.key: tag.value for tag in group.tags or ()}
        if "eks:nodegroup-name" in tags:  # It is a managed group's.
            return None
        template_id, template_name = _template_of(group)
        return LiveGroup(
            name,
            "self_managed",
            int(group.desired_capacity),
            tags,
            status=group.status,
            bounds=(group.min_size, group.max_size),
            template_id=template_id,
            template_name=template_name,
        )

    return ask(aws.autoscaling.get_group_output, name=name).apply(described)


def _template_of(group: Any) -> tuple[str | None, str | None]:
    if policy := _first(group.mixed_instances_policies):
        named = policy.launch_templates[0].launch_template_specifications[0]
        return named.launch_template_id, named.launch_template_name
    template = _first(group.launch_templates)
    return (template.id, template.name) if template else (None, None)


def _first(items: list[Any] | None) -> Any:
    return items[0] if items else None


_KINDS: dict[str, tuple[Callable[..., Output[Any]], Callable[..., Output[Any]]]] = {
    "managed": (_list_managed, _read_managed),
    "self_managed": (_list_self_managed, _read_self_managed),
}
