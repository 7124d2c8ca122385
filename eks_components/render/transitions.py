"""Which changes to a live cluster are allowed: old and new settings in, refusals out."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, get_args

from eks_components.errors import Problem
from eks_components.render import names
from eks_components.steps import MAX_SKEW, AuthMode, minor

UNKNOWN = "<unknown>"  # A value that only the update will tell. It is judged then.
UNSET = "unset"
OWN_KEY = "a key made by the library"
KEY = "encryption"

_NEW_CLUSTER = (
    "Put it back, or raise `generation` to build a new cluster beside this one and delete this one."
)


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
    """What is remembered of a cluster. It is stored in users' stacks: a new field needs a default."""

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
    previous: "Record | None" = None  # The generation before, for going back after a failed replacement.

    def dumps(self) -> str:
        return json.dumps(asdict(self), sort_keys=True)

    @classmethod
    def loads(cls, text: str) -> "Record":
        stored = json.loads(text)
        previous = stored.pop("previous", None)
        return cls(**stored, previous=cls(**previous) if previous else None)


def next_record(old: Record | None, wish: Wish) -> tuple[Record, list[Problem]]:
    if old and old.previous and old.previous.generation == wish.generation:
        old = replace(old.previous, previous=replace(old, previous=None))
    if old and old.generation == wish.generation:
        record = replace(old, features=sorted({*old.features, *wish.features}))
        return record, list(_replacements(old, wish))
    record = _born(old, wish)
    if old and record.name == old.name:
        message = (
            f"{old.name!r} is taken by the cluster that generation {wish.generation} would replace. "
            "Choose another name, or use `name_prefix`."
        )
        return record, [Problem(("name",), message)]
    return record, []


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
        previous=replace(old, previous=None) if old else None,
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


def changed(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str]:
    """The old value of each setting that differs. One that only a later release records is no change."""
    return {key: was for key, was in old.items() if key in new and new[key] not in (was, UNKNOWN)}


def _replaces(setting: str, was: str, now: str) -> Problem:
    return Problem((setting,), f"changing it from {was} to {now} would replace the cluster. {_NEW_CLUSTER}")


def _key_change(was: str, now: str) -> Iterator[Problem]:
    if was != UNSET and now not in (was, UNKNOWN):
        change = "turn encryption off" if now == UNSET else f"move to {now}"
        yield Problem((KEY,), f"the cluster is encrypted with {was}, and EKS cannot {change}. {_NEW_CLUSTER}")


def refused_steps(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[Problem]:
    """Judge `new` against what was last applied with success."""
    if not old:
        return
    if old["name"] != new["name"]:
        if old["deletion_protection"]:
            yield Problem(
                ("deletion_protection",),
                f"it is on, so {old['name']} could not be deleted after its replacement. "
                "Deploy once with it off, then raise `generation`.",
            )
        return
    yield from _version_step(old["version"], new["version"], new["allow_rollback"])
    yield from _auth_step(old["auth_mode"], new["auth_mode"])
    yield from _key_change(old[KEY], new[KEY])
    was, now = old["auto_mode_role"], new["auto_mode_role"]
    if UNSET not in (was, now) and now not in (was, UNKNOWN):
        yield _replaces("auto_mode.role_arn", was, now)


def _version_step(was: str, now: str, allow_rollback: bool) -> Iterator[Problem]:
    step = minor(now) - minor(was)
    if step > 1:
        fix = f"EKS moves one minor version at a time. Deploy 1.{minor(was) + 1} first."
    elif step < -1:
        fix = f"EKS can roll back one minor version, to 1.{minor(was) - 1}, and no further. {_NEW_CLUSTER}"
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


def _auth_step(was: str, now: str) -> Iterator[Problem]:
    modes = get_args(AuthMode)
    step = modes.index(now) - modes.index(was)
    if step > 1:
        yield Problem(("auth_mode",), f"EKS cannot go from {was} to {now} at once. Deploy {modes[1]} first.")
    elif step < 0:
        yield Problem(("auth_mode",), f"EKS cannot go back from {was} to {now}. {_NEW_CLUSTER}")
