"""Which changes to a live cluster are allowed: old and new settings in, refusals out."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import reduce
from typing import Any, get_args

from eks_components.errors import Problem
from eks_components.facts.steps import MAX_SKEW, AuthMode, minor
from eks_components.render import names

UNKNOWN = "<unknown>"  # A value that only the update will tell. It is judged then.
UNSET = "unset"
OWN_KEY = "a key made by the library"
KEY = "encryption"
REGION = "aws:region"
ACCOUNT = "the AWS account"
FORMAT = 1  # Of what the guards store.
_INHERITED = "inherited"

NEW_CLUSTER = "Put it back, or raise `generation` to build a new cluster beside this one and delete this one."


@dataclass(frozen=True)
class Wish:
    """What a program asks of the cluster's identity."""

    name: str | None
    name_prefix: str | None
    generation: int
    seed: str
    caller: str
    auth_mode: str
    creator_admin: bool | None
    adopted: bool
    fixed: dict[str, str]
    features: list[str]
    steps: dict[str, str]


@dataclass(frozen=True)
class Record:
    """What is remembered of a cluster.

    It is stored in users' stacks, and the first release fails on a field that it does not know. So what is
    new goes into `fixed` or `features`, where every release carries along what it does not understand.
    """

    name: str
    stem: str  # What the names of its role and security groups start with.
    generation: int
    seed: str
    deployer: str  # The first one, of the first generation.
    creator: str | None  # Whom EKS itself made an admin.
    adopted: bool
    fixed: dict[str, str]  # Settings that EKS cannot change.
    features: list[str] = field(default_factory=list)  # Ever on: the provider ignores a dropped block.
    steps: dict[str, str] = field(default_factory=dict)  # The version and auth mode that it began with.
    previous: "Record | None" = None  # Other generations, for going back after a failed replacement.
    later: dict[str, Any] = field(default_factory=dict)  # Fields that a later release added.

    @property
    def inherited(self) -> bool:
        """Whether the first release, which recorded less, began this generation."""
        return _INHERITED in self.features or REGION not in self.fixed

    @property
    def newer(self) -> list[str]:
        """The names of clusters that higher generations asked for."""
        return [each.name for each in self._generations() if each.generation > self.generation]

    def _generations(self) -> list["Record"]:
        return [replace(self, previous=None), *(self.previous._generations() if self.previous else [])]

    def _stored(self) -> dict[str, Any]:
        own = {key: value for key, value in vars(self).items() if key != "later"}
        return {**self.later, **own, "previous": self.previous and self.previous._stored()}

    def dumps(self) -> str:
        return json.dumps(self._stored(), sort_keys=True)

    @classmethod
    def loads(cls, text: str) -> "Record":
        return cls._restored(json.loads(text))

    @classmethod
    def _restored(cls, stored: dict[str, Any]) -> "Record":
        own = {each.name: stored.pop(each.name) for each in fields(cls) if each.name in stored}
        previous = own.pop("previous", None)
        return cls(**own, previous=previous and cls._restored(previous), later=stored)


def too_new(stored: Mapping[str, Any]) -> list[Problem]:
    """A record with no `format` has the first. A release raises it only if older ones would misread it."""
    if (found := int(stored.get("format", 1))) <= FORMAT:
        return []
    message = (
        f"a newer eks-components deployed this stack: its guards' records have format {found}, and this "
        f"release reads up to {FORMAT}. Upgrade eks-components in this program."
    )
    return [Problem((), message)]


def next_record(old: Record | None, wish: Wish) -> tuple[Record, list[Problem]]:
    others = old._generations() if old else []
    if same := next((each for each in others if each.generation == wish.generation), None):
        others.remove(same)
        record, problems = _continued(same, wish), list(_replacements(same, wish))
    else:
        record, problems = _born(old, wish), []
        if old and record.name == old.name:
            message = (
                f"{old.name!r} is taken by the cluster that generation {wish.generation} would replace. "
                "Choose another name, or use `name_prefix`."
            )
            problems.append(Problem(("name",), message))
    return reduce(lambda rest, each: replace(each, previous=rest), reversed([record, *others])), problems


def _continued(old: Record, wish: Wish) -> Record:
    """A setting that this release is the first to record is protected from now on."""
    first_seen = {setting: value for setting, value in wish.fixed.items() if value != UNKNOWN}
    features = {*old.features, *wish.features, *([_INHERITED] if old.inherited else [])}
    return replace(old, fixed=first_seen | old.fixed, features=sorted(features))


def _name(wish: Wish, seed: str) -> str:
    return wish.name or names.cluster_name(wish.name_prefix or "", seed, wish.generation)


def _born(old: Record | None, wish: Wish) -> Record:
    seed = old.seed if old else wish.seed
    creator_admin = wish.auth_mode == "CONFIG_MAP" if wish.creator_admin is None else wish.creator_admin
    return Record(
        name=_name(wish, seed),
        stem=wish.name or (wish.name_prefix or "").rstrip("-"),
        generation=wish.generation,
        seed=seed,
        deployer=old.deployer if old else wish.caller,
        creator=wish.caller if creator_admin else None,
        adopted=wish.adopted and old is None,
        fixed=wish.fixed,
        features=sorted(wish.features),
        steps=wish.steps,
    )


def _replacements(old: Record, wish: Wish) -> Iterator[Problem]:
    if (name := _name(wish, old.seed)) != old.name:
        yield _replaces("name" if wish.name else "name_prefix", old.name, name)
    if wish.creator_admin not in (None, had := old.creator is not None):
        yield _replaces("creator_admin", str(had).lower(), str(not had).lower())
    for setting, was in changed(old.fixed, wish.fixed).items():
        if setting != KEY:
            yield _replaces(setting, was, wish.fixed[setting])
    yield from _key_change(old.fixed.get(KEY, UNSET), wish.fixed[KEY])
    if ACCOUNT not in old.fixed and old.generation == 1:  # The first deployer tells the account.
        was, now = old.deployer.split(":")[4], wish.fixed.get(ACCOUNT, UNKNOWN)
        if now not in (was, UNKNOWN):
            yield _replaces(ACCOUNT, was, now)


def changed(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str]:
    """The old value of each setting that differs. One that only a later release records is no change."""
    return {key: was for key, was in old.items() if key in new and new[key] not in (was, UNKNOWN)}


def moved(old: Mapping[str, str], new: Mapping[str, str | None]) -> list[Problem]:
    known = {setting: value for setting, value in new.items() if value}
    return [_replaces(setting, was, known[setting]) for setting, was in changed(old, known).items()]


def same_place(old: Mapping[str, Any] | None, new: Mapping[str, Any]) -> tuple[Any, list[Problem]]:
    return new, moved(old["fixed"], new["fixed"]) if old and old["generation"] == new["generation"] else []


def _replaces(setting: str, was: str, now: str) -> Problem:
    return Problem((setting,), f"changing it from {was} to {now} would replace the cluster. {NEW_CLUSTER}")


def _key_change(was: str, now: str) -> Iterator[Problem]:
    if was != UNSET and now not in (was, UNKNOWN):
        change = "turn encryption off" if now == UNSET else f"move to {now}"
        yield Problem((KEY,), f"the cluster is encrypted with {was}, and EKS cannot {change}. {NEW_CLUSTER}")


def refused_steps(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[Problem]:
    """Judge `new` against what was last applied with success."""
    if not old:
        return
    if old["name"] != new["name"]:
        if old["name"] in new["newer"]:
            yield going_back(old["name"])
        elif old["deletion_protection"]:
            yield Problem(
                ("deletion_protection",),
                f"it is on, so {old['name']} could not be deleted after its replacement. "
                "Deploy once with it off, then raise `generation`.",
            )
        return
    if REGION not in old and new["is_new"]:  # Nothing tells where the first release put the cluster.
        yield Problem((REGION,), f"{old['name']} is not in this region and account. {NEW_CLUSTER}")
    if new["unapplied"] != UNKNOWN:
        yield from (Problem((), text) for text in new["unapplied"])
    yield from version_step(old["version"], new["version"], new["allow_rollback"])
    yield from auth_step(old["auth_mode"], new["auth_mode"])
    yield from _key_change(old[KEY], new[KEY])
    was, now = old["auto_mode_role"], new["auto_mode_role"]
    if UNSET not in (was, now) and now not in (was, UNKNOWN):
        yield _replaces("auto_mode.role_arn", was, now)


def going_back(newer: str) -> Problem:
    return Problem(
        ("generation",),
        f"lowering it would replace {newer}, the cluster of a higher generation. Put it back. To undo the "
        "edits that came with it, raise it again, which builds a new cluster and deletes this one.",
    )


def version_step(was: str, now: str, allow_rollback: bool) -> Iterator[Problem]:
    step = minor(now) - minor(was)
    if step > 1:
        fix = f"EKS moves one minor version at a time. Deploy 1.{minor(was) + 1} first."
    elif step < -1:
        fix = f"EKS can roll back one minor version, to 1.{minor(was) - 1}, and no further. {NEW_CLUSTER}"
    elif step == -1 and not allow_rollback:
        fix = "EKS allows such a rollback within 7 days of an upgrade. Set `allow_rollback: true` for it."
    else:
        return
    yield Problem(("version",), f"the cluster runs {was}, and {now} is asked for. {fix}")


def refused_skew(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[Problem]:
    """The control plane moves first, so it must suit the version that a group's nodes run until then."""
    if not (old and new) or UNKNOWN in new.values() or old["cluster"] != new["cluster"]:
        return
    target = new["control_plane"]
    behind = minor(target) - minor(old["nodes"])
    if target != old["control_plane"] and not 0 <= behind <= MAX_SKEW:
        needed = target if behind < 0 else f"1.{minor(target) - MAX_SKEW}"
        yield Problem(
            ("version",),
            f"the nodes of {new['group']} run {old['nodes']}, which cannot run under {target}. "
            f'First deploy the group with `version: "{needed}"` and the cluster at {old["control_plane"]}.',
        )


def auth_step(was: str, now: str) -> Iterator[Problem]:
    modes = get_args(AuthMode)
    step = modes.index(now) - modes.index(was)
    if step > 1:
        yield Problem(("auth_mode",), f"EKS cannot go from {was} to {now} at once. Deploy {modes[1]} first.")
    elif step < 0:
        yield Problem(("auth_mode",), f"EKS cannot go back from {was} to {now}. {NEW_CLUSTER}")
