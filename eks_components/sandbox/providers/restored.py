"""What the providers do about the parts of a stack that could not be rebuilt from its state."""

import json
import pathlib
import secrets
from dataclasses import asdict, dataclass, field
from typing import Any

from eks_components.sandbox.providers.aws.naming import DEFAULTS
from eks_components.sandbox.providers.plugin import Change, Diff, Options, Plugin, State, Urn
from eks_components.sandbox.providers.values import Path, Properties, lookup

_FILE = "gaps.json"


@dataclass
class Gap:
    """What the sandbox lacks of one resource."""

    is_whole: bool = False
    """It exists only in the state."""
    held: list[Path] = field(default_factory=list)
    """Inputs that are secret. They stay as the state has them."""
    dropped: list[Path] = field(default_factory=list)
    """Inputs that the sandbox's provider does not take."""
    outputs: Properties | None = None
    """Those of a component that its provider builds."""


def record(directory: pathlib.Path, gaps: dict[Urn, Gap]) -> None:
    rows = [[urn.token, urn.name, asdict(gap)] for urn, gap in gaps.items()]
    (directory / _FILE).write_text(json.dumps(rows), encoding="utf-8")


def with_gaps(plugin: Plugin, directory: pathlib.Path) -> Plugin:
    if not (directory / _FILE).exists():
        return plugin
    rows = json.loads((directory / _FILE).read_text("utf-8"))
    return _WithGaps(plugin, {Urn(token, name): Gap(**gap) for token, name, gap in rows})


def put(value: Any, path: Path, item: Any) -> Any:
    """A copy of `value` with `item` at `path`. None takes a key out. A missing parent is not made."""
    step, rest = path[0], path[1:]
    if isinstance(value, dict) and (step in value or not rest):
        inner = put(value[step], rest, item) if rest else item
        return {key: each for key, each in (value | {step: inner}).items() if key != step or each is not None}
    if isinstance(value, list) and isinstance(step, int) and step < len(value):
        inner = put(value[step], rest, item) if rest else item
        return [*value[:step], *([] if inner is None else [inner]), *value[step + 1 :]]
    return value


class StandIn(Plugin):
    """Makes nothing. A resource keeps its outputs, and any edit of its inputs counts as an update."""

    def check(self, urn: Urn, old: Properties, new: Properties, seed: bytes) -> Properties:
        return {key: old[key] for key in (DEFAULTS, *old.get(DEFAULTS, ())) if key in old} | new

    def diff(self, urn: Urn, state: State, inputs: Properties, options: Options) -> Diff:
        old, new = _stated(state.inputs), _stated(inputs)
        keys = sorted((old.keys() | new.keys()) - {"tagsAll"})
        return Diff([Change.between((k,), old.get(k), new.get(k)) for k in keys if old.get(k) != new.get(k)])

    def create(self, urn: Urn, inputs: Properties, options: Options) -> State:
        return State("" if options.preview else secrets.token_hex(8), inputs, inputs)

    def read(self, urn: Urn, state: State) -> State | None:
        return state

    def update(self, urn: Urn, state: State, inputs: Properties, options: Options) -> State:
        return State(state.id, state.outputs | inputs, inputs)

    def delete(self, urn: Urn, state: State, options: Options) -> None:
        pass


def _stated(value: Any) -> Any:
    """Less what the real provider filled in."""
    if isinstance(value, dict):
        own = value.keys() - set(value.get(DEFAULTS) or ())
        return {key: _stated(value[key]) for key in own if not key.startswith("__")}
    return list(map(_stated, value)) if isinstance(value, list) else value


class _WithGaps(Plugin):
    def __init__(self, real: Plugin, gaps: dict[Urn, Gap]) -> None:
        super().__init__(real.package, real.engine)
        self._real, self._stand_in, self._gaps = real, StandIn(real.package, real.engine), gaps

    def _for(self, urn: Urn) -> Plugin:
        return self._stand_in if self._gaps.get(urn, Gap()).is_whole else self._real

    def check(self, urn: Urn, old: Properties, new: Properties, seed: bytes) -> Properties:
        gap = self._gaps.get(urn, Gap())
        for path in map(tuple, gap.held if old else ()):  # A replacement has no old inputs.
            new = put(new, path, lookup(old, *path))
        for path in map(tuple, gap.dropped):
            new = put(new, path, None)
        return self._for(urn).check(urn, old, new, seed)

    def diff(self, urn: Urn, state: State, inputs: Properties, options: Options) -> Diff:
        return self._for(urn).diff(urn, state, inputs, options)

    def create(self, urn: Urn, inputs: Properties, options: Options) -> State:
        return self._for(urn).create(urn, inputs, options)

    def read(self, urn: Urn, state: State) -> State | None:
        return self._for(urn).read(urn, state)

    def update(self, urn: Urn, state: State, inputs: Properties, options: Options) -> State:
        return self._for(urn).update(urn, state, inputs, options)

    def delete(self, urn: Urn, state: State, options: Options) -> None:
        self._for(urn).delete(urn, state, options)

    def check_config(self, config: Properties) -> Properties:
        return self._real.check_config(config)

    def diff_config(self, old: Properties, new: Properties) -> Diff:
        return self._real.diff_config(old, new)

    def configure(self, config: Properties) -> None:
        self._real.configure(config)

    def invoke(self, token: str, arguments: Properties) -> Properties:
        return self._real.invoke(token, arguments)

    def construct(self, urn: Urn) -> Properties:
        outputs = self._gaps.get(urn, Gap()).outputs
        return self._real.construct(urn) if outputs is None else outputs

    @property
    def takes_secrets(self) -> bool:
        own = (gap for urn, gap in self._gaps.items() if urn.token.startswith(f"{self.package}:"))
        return self._real.takes_secrets or any(gap.outputs is not None for gap in own)

    def close(self) -> None:
        self._real.close()
