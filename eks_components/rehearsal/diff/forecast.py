"""The result of a diff: a row for each setting, and the same as a step of a rehearsal."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from eks_components.rehearsal.causes import from_to
from eks_components.rehearsal.diff import blame, limits
from eks_components.rehearsal.diff.edits import Edit, written
from eks_components.rehearsal.diff.effects import GROUP, Effect, Key
from eks_components.rehearsal.diff.trials import Trials
from eks_components.rehearsal.nouns import counted
from eks_components.rehearsal.report import Change, Step, Verb, by_harm
from eks_components.rehearsal.specs import Home
from eks_components.spec import ClusterSpec
from eks_components.spec.defaults import DEFAULTS
from eks_components.spec.secrets import leaves
from eks_components.spec.source import Source
from eks_components.spec.unjudged import Unjudged

_SECRET = "[secret]"
_IN_A_ROW = {"imports": "creates", "stops managing": "deletes"}
_MOST_KINDS = 5


@dataclass(frozen=True)
class Row:
    setting: str
    old: Any
    new: Any
    effect: str
    subjects: list[str]


@dataclass(frozen=True)
class Forecast:
    rows: list[Row]
    """The refused first, and then the most disruptive."""
    step: Step

    def as_json(self) -> dict[str, Any]:
        return {
            "changes": list(map(asdict, self.rows)),
            "result": self.step.result,
            "message": self.step.message,
            "not_judged": list(map(asdict, self.step.not_judged)),
        }


def forecast(old: Source, new: Source, given: Home, notes: Sequence[Unjudged] = ()) -> Forecast:
    """What deploying `new` would do where `old` is deployed. `notes` are more of what is not judged."""
    trials, hide = Trials(old, new, given), _Secrets(old, new)
    refused, rest = blame.refusals(trials)
    shares = blame.shares(trials, [edit for edit in trials.edits if edit not in refused], rest.effects)
    # Spelling out a default, or moving a value to the group defaults, changes nothing.
    is_same = old.spec.model_dump()["node_groups"] == new.spec.model_dump()["node_groups"]
    shares = {
        edit: sorted(found, key=blame.rank)
        for edit, found in shares.items()
        if found or (edit.old != edit.new and not (is_same and edit.path[0] == DEFAULTS))
    }
    told = {edit: from_to(edit.setting, hide(edit.old), hide(edit.new)) for edit in trials.edits}
    errors = [
        f"refuses {told[edit]}\n" + "\n".join(f"  {why}" for why in whys) for edit, whys in refused.items()
    ]
    by_rank = sorted(shares, key=lambda edit: min(map(blame.rank, shares[edit]), default=(9, 9)))
    rows = [
        *(Row(e.setting, hide(e.old), hide(e.new), "refused", [_owner(e)]) for e in refused),
        *(Row(e.setting, hide(e.old), hide(e.new), *_worst(e, shares[e])) for e in by_rank),
    ]
    step = Step(
        f"{old.name} -> {new.name}",
        "refused" if refused or rest.refusals else "ok",
        errors=[*errors, *rest.refusals],
        warnings=list(rest.warnings),
        changes=by_harm(
            [*_changes(shares, rest.effects, told), *_drains(old.spec, new.spec, rest.effects.values())]
        ),
        not_judged=list(dict.fromkeys([*notes, *limits.of(old, new, trials, bool(given.region))])),
    )
    return Forecast(rows, step)


class _Secrets:
    """A plan has a placeholder for each. To show that would pass it off as the value."""

    def __init__(self, *sources: Source) -> None:
        self._texts = {
            value
            for each in sources
            for path, value in leaves(each.written.node.value)
            if path in each.written.secrets
        }

    def __call__(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self, value))
        return _SECRET if isinstance(value, str) and value in self._texts else value


def _owner(edit: Edit) -> str:
    if edit.entry is None:
        return "the cluster"
    return f"node group {edit.entry}" if edit.path[0] == "node_groups" else ".".join(edit.path[:2])


def _worst(edit: Edit, effects: list[Effect]) -> tuple[str, list[str]]:
    """The most disruptive thing that an edit does, and to what. Whatever loses its nodes is always named."""
    if not effects:
        return "updates", []
    worst, verbs = effects[0], {effect.verb for effect in effects}
    is_swap = (
        worst.stops == "nothing" and {"deletes", "creates"} <= verbs and None not in (edit.old, edit.new)
    )
    alike = ("deletes", "replaces", "creates") if is_swap else (worst.verb,)
    reached = [each for each in effects if each.verb in alike or each.stops != "nothing"]
    subjects = [each.subject for each in [each for each in reached if each.is_main] or reached]
    return "replaces" if is_swap else _IN_A_ROW.get(worst.verb, worst.verb), subjects


def _changes(
    shares: dict[Edit, list[Effect]], whole: dict[Key, Effect], told: dict[Edit, str]
) -> Iterator[Change]:
    """A line for each main resource, and one for all others that have the same fate and cause."""
    causes: dict[tuple[Verb, str], tuple[Effect, list[str]]] = {}
    for edit, effects in shares.items():
        for effect in _not_overtaken(effects, whole):
            first, texts = causes.get(key := (effect.verb, effect.subject), (effect, []))
            causes[key] = _joined(first, effect), [*texts, told[edit]]
    lines: dict[object, tuple[list[Effect], list[str]]] = {}
    for effect, texts in causes.values():
        line = (effect.verb, effect.subject if effect.is_main else "", *texts)
        lines.setdefault(line, ([], texts))[0].append(effect)
    for effects, texts in sorted(lines.values(), key=lambda line: not line[0][0].is_main):
        first, more = effects[0], tuple(dict.fromkeys(line for each in effects for line in each.particulars))
        subject, detail = (first.subject, first.detail) if len(effects) == 1 else (_counted(effects), "")
        yield Change(first.verb, subject, detail, tuple(texts), more, first.stops)
    if idle := tuple(told[edit] for edit, effects in shares.items() if not effects):
        yield Change("updates", "no resource", causes=idle)


def _not_overtaken(effects: list[Effect], whole: dict[Key, Effect]) -> list[Effect]:
    """What another edit replaces is not rolled or updated as well. Each edit still needs a line."""
    standing = [each for each in effects if each.verb == "replaces" or whole[each.key].verb != "replaces"]
    return standing or [replace(each, verb="updates", detail="in its replacement") for each in effects]


def _joined(one: Effect, other: Effect) -> Effect:
    """What two edits each do to a resource."""
    details = dict.fromkeys(filter(None, (*one.detail.split("; "), *other.detail.split("; "))))
    return replace(one, detail="; ".join(details), particulars=(*one.particulars, *other.particulars))


def _drains(old: ClusterSpec, new: ClusterSpec, effects: Collection[Effect]) -> Iterator[Change]:
    """A removed group keeps its own setting, unless the same edit changes that of the group defaults."""
    before, now = ((written(spec).get(DEFAULTS) or {}).get("drain") is not False for spec in (old, new))
    if any(effect.stops == "the cluster" for effect in effects):
        return
    for effect in (each for each in effects if each.key[0] == GROUP and each.verb in ("deletes", "replaces")):
        group = new.node_groups.get(effect.name)
        if group.drain if group else now if now != before else old.node_groups[effect.name].drain:
            yield Change("drains", effect.subject, "needs the cluster's endpoint", stops="nodes")


def _counted(effects: list[Effect]) -> str:
    kinds = Counter(effect.key[0] for effect in effects)
    if len(kinds) > _MOST_KINDS:
        return counted(len(effects), "resource")
    first = {effect.key[0]: effect.subject for effect in effects}
    return "; ".join(
        first[noun] if count == 1 else counted(count, noun) for noun, count in sorted(kinds.items())
    )
