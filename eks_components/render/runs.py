"""Whether the state can be believed: a failed update leaves values in it that AWS never took.

Three guards count a component's updates. One precedes its resources, and two follow them all. If the counts
differ, an update began and did not end. Then whatever changed since the last whole update must be confirmed
by AWS, or the update is refused. A refresh brings the truth into the state, and starts the counts again.
"""

from collections.abc import Iterator, Mapping, MutableMapping
from typing import Any

from eks_components.errors import Problem
from eks_components.render.transitions import UNKNOWN

STAGE = "stage"
BEGUN, DONE, CONFIRMED = "begun", "done", "confirmed"
SHOWN = ("doubt", "refusal_to_go")  # What the guard's outputs must have. The rest changes without a step.

AGREES, DIFFERS = "agrees", "differs"
ID, HALF_MADE = "id", "half made"

REFRESH = "Run again with `--refresh`, or set `options: {refresh: always}` in Pulumi.yaml."


def refreshed(stored: Mapping[str, Any]) -> dict[str, Any]:
    kept = {key: stored[key] for key in (STAGE, "refusal_to_go") if key in stored}
    return {**kept, "count": 0, "doubt": False}


def judge(
    old: Mapping[str, Any], new: Mapping[str, Any], begun: MutableMapping[str, int]
) -> tuple[dict[str, Any], list[Problem]]:
    """What to store, and the refusals. `begun` carries the first guard's count to the others."""
    stage, count = new[STAGE], int(old.get("count", 0))
    if stage == BEGUN:
        begun[new["component"]] = count
    before = begun.get(new["component"], count)
    unfinished = before != count
    kept = refreshed(new) | {"count": before + 1}
    if stage == DONE:
        kept["doubt"] = unfinished or bool(old.get("doubt"))
    if stage != CONFIRMED:
        return kept, []
    refusals = [] if new["refusals"] == UNKNOWN else [text for text in new["refusals"] if text != UNKNOWN]
    if unfinished and old and "digests" not in old:  # It may have been mending drift, which no digest shows.
        refusals.append(f"The last update did not finish, so the state may be wrong. {REFRESH}")
    elif unfinished and UNKNOWN not in (new["digests"], new["answers"]):
        refusals += _unconfirmed(old.get("digests", {}), new["digests"], new["answers"])
    return kept | {"digests": new["digests"]}, [Problem((), text) for text in refusals]


def _unconfirmed(
    old: Mapping[str, Any], new: Mapping[str, Any], answers: Mapping[str, Mapping[str, str]]
) -> Iterator[str]:
    for resource, now in new.items():
        was, answer = old.get(resource, {}), answers.get(resource, {})
        if was.get(ID) == now.get(ID):
            changed = (key for key in sorted({*was, *now}) if was.get(key) != now.get(key))
            doubtful = [key for key in changed if answer.get(key) != AGREES]
        else:
            doubtful = [key for key, said in answer.items() if said == DIFFERS and key in (*now, HALF_MADE)]
        if doubtful:
            yield (
                f"{resource}: an earlier update did not finish, and AWS may not have what the state says "
                f"({', '.join(doubtful)}). {REFRESH}"
            )
