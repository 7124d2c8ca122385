"""Which of a cluster's live groups are a given group's own. A name alone does not tell, nor does its order.

A group carries a mark in a tag: `stack/logical name/digest of its component's type`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from eks_components.render import names
from eks_components.render.scaling import DESIRED_SIZE_TAG, GROUP_TAG, REPLACES_TAG, LiveSize
from eks_components.spec import NodeGroupSpec


@dataclass(frozen=True)
class LiveGroup:
    name: str
    kind: str
    desired: int
    tags: Mapping[str, str]
    status: str | None = None
    bounds: tuple[int | None, int | None] = (None, None)
    instance_types: Sequence[str] = ()
    role_arn: str | None = None
    template_id: str | None = None
    template_name: str | None = None

    @property
    def never_started(self) -> bool:
        return self.status in ("CREATE_FAILED", "CREATING")  # The second, if the wait for it timed out.

    @property
    def serves(self) -> bool:
        return not self.never_started and self.status not in (
            "DELETING",
            "DELETE_FAILED",
            "Delete in progress",
        )

    def key_in(self, stack: str) -> str:
        """Empty for a group that is not marked as that stack's."""
        marked, _, key = self.tags.get(GROUP_TAG, "").partition("/")
        return key if marked == stack else ""

    @property
    def size(self) -> LiveSize:
        return LiveSize(self.desired, self.tags.get(DESIRED_SIZE_TAG))


@dataclass(frozen=True)
class Declared:
    """A group as the program has it."""

    name: str  # The logical one.
    type: str
    spec: NodeGroupSpec
    naming: Mapping[str, str]

    @property
    def key(self) -> str:
        return f"{names.fit(self.name, 128)}/{names.digest(self.type)}"

    def could_be_named(self, name: str) -> bool:
        prefix = self.naming.get("name_prefix")
        return names.generated_from(name, prefix) if prefix else name == self.naming["name"]

    def made_the_template(self, live: LiveGroup) -> bool:
        prefix = names.prefix(self.name, names.LAUNCH_TEMPLATE_LIMIT)
        return names.generated_from(live.template_name or "", prefix)


@dataclass(frozen=True)
class Search:
    group: Declared
    stack: str
    in_stack: Sequence[Declared]
    in_cluster: Sequence[Declared]  # Those of them that are in this group's cluster.
    template_id: str | None  # None where a preview cannot know it, as for the role.
    role_arn: str | None

    def own(self, live: Sequence[LiveGroup]) -> list[LiveGroup]:
        """There are several from the start of a replacement until the old one has been deleted."""
        alike = [each for each in live if each.kind == self.group.spec.kind]
        sure = [each for each in alike if self.is_own(each)]
        if any(each.serves for each in sure):
            return sure
        return [each for each in alike if each in sure or self._may_be_own(each)]

    def current(self, live: Sequence[LiveGroup]) -> LiveGroup | None:
        """The one whose size counts: its own, or one that had its key and another kind."""
        own = self.own(live)
        stem = self.group.key.partition("/")[0]
        same_key = [each for each in self._departed(live) if self._key(each).partition("/")[0] == stem]
        choices = [each for each in own if each.serves] or same_key or own
        return max(choices, key=self._likeness, default=None)

    def replaces(self, live: Sequence[LiveGroup]) -> str | None:
        """The value of the tag whose change replaces a managed group.

        Pulumi would count a group that never started as made, and delete the one that it was to replace.
        So the tag changes unless some group was made after all that failed, and names them.
        """
        own = self.own(live)
        failed = [each.name for each in own if each.never_started]
        later = [each for each in own if all(_was_made_after(each, name) for name in failed)]
        if later:
            return max(later, key=lambda each: (each.serves, self._likeness(each))).tags.get(REPLACES_TAG)
        return " ".join(sorted(map(names.digest, failed))) or None

    def outsized_by(self, live: Sequence[LiveGroup]) -> list[LiveGroup]:
        """Groups that the program has dropped, if this new one may be meant to take over, and is smaller."""
        spec = self.group.spec
        if "desired_size" in spec.model_fields_set or ((now := self.current(live)) and now.serves):
            return []
        stems = {each.key.partition("/")[0] for each in self.in_stack}
        dropped = [each for each in self._departed(live) if self._key(each).partition("/")[0] not in stems]
        serving = {self._key(each).partition("/")[0] for each in live if each.serves}
        new = [each for each in self.in_cluster if each.key.partition("/")[0] not in serving]
        grown = [each for each in dropped if each.desired > spec.desired_size and _was_scaled_up(each.size)]
        fewer = sum(each.spec.desired_size for each in new) < sum(each.desired for each in dropped)
        return grown or (dropped if fewer else [])

    def _key(self, live: LiveGroup) -> str:
        return live.key_in(self.stack)

    def _departed(self, live: Iterable[LiveGroup]) -> list[LiveGroup]:
        return [each for each in live if each.serves and self._has_departed(each)]

    def _has_departed(self, live: LiveGroup) -> bool:
        return self._key(live) not in {"", *(each.key for each in self.in_stack)}

    def is_own(self, live: LiveGroup) -> bool:
        if GROUP_TAG in live.tags and not self._has_departed(live):
            return self._key(live) == self.group.key
        if live.name == self.group.naming.get("name"):
            return True
        # No mark yet, or that of a name which is now an alias. The template made for it is its own too.
        made = self.template_id if self.group.spec.launch_template is None else None
        deployed = DESIRED_SIZE_TAG in live.tags or self.group.could_be_named(live.name)
        return made is not None and live.template_id == made and deployed

    def _may_be_own(self, live: LiveGroup) -> bool:
        """On a template from elsewhere, one that was adopted or made by an earlier release has no proof."""
        return (
            GROUP_TAG not in live.tags
            and self.group.could_be_named(live.name)
            and (None in (live.role_arn, self.role_arn) or live.role_arn == self.role_arn)
            and not any(each.made_the_template(live) for each in self.in_stack if each is not self.group)
        )

    def _likeness(self, live: LiveGroup) -> tuple[int, ...]:
        """Where the spec cannot tell two apart, the larger, so that no node is lost."""
        spec = self.group.spec
        return (
            self.group.could_be_named(live.name),
            live.template_id == self.template_id,
            list(live.instance_types) == spec.instance_types,
            live.bounds == (spec.min_size, spec.max_size),
            live.size.configured == str(spec.desired_size),
            REPLACES_TAG in live.tags,
            live.desired,
        )


def _was_made_after(group: LiveGroup, failed: str) -> bool:
    named = group.tags.get(REPLACES_TAG, "").split()
    return names.digest(failed) in named or failed in named  # The first release wrote the name itself.


def _was_scaled_up(size: LiveSize) -> bool:
    return not (size.configured and size.configured.isdecimal()) or size.desired > int(size.configured)


def may_be_dropped(live: LiveGroup, stack: str, declared: Sequence[Declared]) -> bool:
    """Whether `stack` may have made this group, and none of `declared` stands for it."""
    if GROUP_TAG in live.tags:
        return live.key_in(stack) not in {"", *(each.key for each in declared)}
    return DESIRED_SIZE_TAG in live.tags and not any(each.could_be_named(live.name) for each in declared)
