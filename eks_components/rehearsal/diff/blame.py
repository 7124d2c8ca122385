"""Which edits are refused, and which of the others does what. The update as a whole has the last word."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import get_args

from eks_components.rehearsal.diff.edits import Edit
from eks_components.rehearsal.diff.effects import GROUP, Effect, Key
from eks_components.rehearsal.diff.trials import Trial, Trials
from eks_components.rehearsal.report import Stops, Verb

# A new thing says more of a setting than the updates that come with it.
_TELLING: tuple[Verb, ...] = (
    "deletes",
    "replaces",
    "rolls",
    "creates",
    "imports",
    "stops managing",
    "updates",
)
_SUSPECTS = 3  # So many edits are tried for a refusal, even in a spec that is too large for more.


def rank(effect: Effect) -> tuple[int, int]:
    """The most disruptive is the least."""
    return get_args(Stops).index(effect.stops), _TELLING.index(effect.verb)


def refusals(trials: Trials) -> tuple[dict[Edit, tuple[str, ...]], Trial]:
    """Each refused edit with the reasons, and the update that is left without those."""
    refused: dict[Edit, tuple[str, ...]] = {}
    while (trial := trials.of(rest := [e for e in trials.edits if e not in refused]) or Trial()).refusals:
        if not rest:
            break
        culprits, reasons = _culprits(trials, rest, trial.refusals)
        refused |= dict.fromkeys(culprits, reasons)
    return refused, trial


def _culprits(
    trials: Trials, made: list[Edit], reasons: tuple[str, ...]
) -> tuple[list[Edit], tuple[str, ...]]:
    """An edit is at fault if a reason goes when it is undone."""
    words = set(re.findall(r"\w+", " ".join(reasons)))
    suspects = sorted(made, key=lambda edit: -len(words.intersection(re.findall(r"\w+", edit.setting))))
    for suspect in suspects[: max(trials.affordable, _SUSPECTS)]:
        undone = _with_what_needs_it(trials, made, suspect)
        trial = trials.of([edit for edit in made if edit not in undone])
        if trial and (gone := tuple(reason for reason in reasons if reason not in trial.refusals)):
            return undone, gone
    return made, reasons


def _with_what_needs_it(trials: Trials, made: list[Edit], edit: Edit) -> list[Edit]:
    """The edits that have to be undone with it, if what is left is to be a spec."""
    beside = [each for each in made if each is not edit and each.path[:-1] == edit.path[:-1]]
    choices = ([edit], *([edit, each] for each in beside[:10]), [edit, *beside])
    return next((some for some in choices if trials.spec([e for e in made if e not in some])), made)


def shares(trials: Trials, made: list[Edit], whole: dict[Key, Effect]) -> dict[Edit, list[Effect]]:
    """What each edit does. Every effect of the whole is that of at least one."""
    found: dict[Edit, list[Effect]] = {edit: [] for edit in made}
    touching: dict[Key, list[tuple[Edit, Effect]]] = {key: [] for key in whole}
    for batch in _batches(made, trials.affordable) if whole else ():
        for key, effect in _alone(trials, made, batch, whole).items():
            if key in whole:
                touching[key] += _among(batch, effect if rank(effect) > rank(whole[key]) else whole[key])
    for key, effect in whole.items():
        pairs = touching[key] or list(_among(made, effect))
        if all(own.verb != effect.verb for _, own in pairs):  # It takes them all together.
            pairs = [(edit, effect) for edit, _ in pairs]
        for edit, own in pairs:
            found[edit].append(own)
    return found


def _batches(made: list[Edit], most: int) -> list[list[Edit]]:
    """Each edit alone if that is affordable, or else the same setting of all entries together."""
    if len(made) <= most:
        return [[edit] for edit in made]
    alike: dict[tuple[str, ...], list[Edit]] = {}
    for edit in made:
        alike.setdefault((edit.path[0], *(edit.path[2:3] if edit.entry else edit.path[1:2])), []).append(edit)
    kinds, count = list(alike.values()), max(min(most, len(alike)), 1)
    return [[edit for kind in kinds[start::count] for edit in kind] for start in range(count)]


def _alone(
    trials: Trials, made: list[Edit], batch: list[Edit], whole: dict[Key, Effect]
) -> dict[Key, Effect]:
    """What these edits do alone or, if they cannot be made alone, what they add to the others."""
    if (trial := trials.of(batch)) and not trial.refusals:
        return trial.effects
    if (trial := trials.of([edit for edit in made if edit not in batch])) and not trial.refusals:
        return {key: effect for key, effect in whole.items() if trial.effects.get(key) != effect}
    return {key: effect for key, effect in whole.items() if any(_may_reach(edit, effect) for edit in batch)}


def _among(edits: Sequence[Edit], effect: Effect) -> Iterator[tuple[Edit, Effect]]:
    """Of edits that were tried together, all that may be behind an effect."""
    near = [edit for edit in edits if _may_reach(edit, effect)] or edits
    has_culprit = effect.stops == "nodes" and not all(edit.is_in_place for edit in near)
    for edit in near:
        if not (has_culprit and edit.is_in_place):
            yield edit, effect
        elif edit.entry and effect.key[0] == GROUP:
            yield edit, replace(effect, verb="updates", detail="")


def _may_reach(edit: Edit, effect: Effect) -> bool:
    return edit.entry is None or f"-{edit.entry}-" in f"-{effect.name}-"
