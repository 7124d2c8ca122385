"""What a diff cannot judge."""

from collections.abc import Iterator

from eks_components.errors import dotted_key
from eks_components.rehearsal.diff.edits import Edit
from eks_components.rehearsal.diff.trials import Trials
from eks_components.spec import unjudged
from eks_components.spec.defaults import DEFAULTS
from eks_components.spec.secrets import leaves
from eks_components.spec.source import Source
from eks_components.spec.unjudged import Unjudged

_PRINCIPALS = ("admins", "access_entries", "aws_auth", "teams")  # Nothing is read of those that they name.


def of(old: Source, new: Source, trials: Trials, has_region: bool) -> Iterator[Unjudged]:
    """Of what no plan can judge in the spec, only that which an edit bears on."""
    yield from unjudged.in_config(new.config, trials.region, has_region)
    for each in unjudged.in_spec(new.spec, "plan"):
        if edited := [
            name for name in each.setting.split(", ") if any(_bears(e, name) for e in trials.edits)
        ]:
            yield Unjudged(", ".join(edited), each.reason)
    yield from unjudged.in_edit(old.spec, new.spec)
    if local := [f"charts.{key}.chart" for key, chart in new.spec.charts.items() if chart.is_local]:
        yield Unjudged(
            ", ".join(local), "both sides have this folder as it is now, so its edits do not show."
        )
    latest = [
        dotted_key(path)
        for path, value in leaves(new.spec.model_dump())
        if value == "latest" and len(path) == 3 and path[-1] in ("version", "release_version")
    ]
    if latest:
        yield Unjudged(", ".join(latest), "`latest` may bring a new release, and new nodes, in any deploy.")


def _bears(edit: Edit, setting: str) -> bool:
    edited, path = edit.path, setting.split(".")
    if edited[0] == DEFAULTS and path[0] == "node_groups":
        edited = (*path[:2], *edited[1:])
    return path[0] not in _PRINCIPALS and all(a == b for a, b in zip(edited, path, strict=False))
