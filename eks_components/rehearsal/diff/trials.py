"""Plans of the old spec with some of the edits made, each as an update of the old spec's plan."""

import io
from collections.abc import Collection, Mapping
from contextlib import redirect_stderr
from dataclasses import dataclass, field, replace
from typing import Any

from eks_components.errors import InputError
from eks_components.facts.regions import DEFAULT_REGION
from eks_components.rehearsal.diff import edits
from eks_components.rehearsal.diff.edits import Edit
from eks_components.rehearsal.diff.effects import Effect, Key, effects
from eks_components.rehearsal.specs import Home, home_of
from eks_components.spec import ClusterSpec
from eks_components.spec.error import SpecError
from eks_components.spec.source import Source
from eks_components.testing import plan_spec
from eks_components.testing.entry import Options
from eks_components.testing.sources import place_of, plan_source

# Beyond the two plans that give the verdict, so many resources are planned to tell which edit does what.
# That is some six plans of a small cluster, and none of a very large one.
_EFFORT = 500


@dataclass(frozen=True)
class Trial:
    effects: dict[Key, Effect] = field(default_factory=dict)
    refusals: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


class Trials:
    def __init__(self, old: Source, new: Source, given: Home) -> None:
        # A plain spec file has no configuration of its own, and is taken to share the other's.
        self._before = old.config if old.config.key else new.config
        self._after = new.config if new.config.key else old.config
        self._given, self._home = given, home_of([old.spec, new.spec], given, [self._before, self._after])
        self._written, self._new = edits.written(old.spec), new.spec
        self.edits = edits.of_specs(old.spec, new.spec)
        self.edits += edits.of_configs(self._before.values, self._after.values)
        if not self.edits and repr(self._written) != repr(edits.written(new.spec)):
            self.edits = [edits.OF_ORDER]
        self._old = plan_source(old, **self._options(self._before.values))
        self.affordable = _EFFORT // len(self._old.resources)
        self._done: dict[frozenset[Edit], Trial] = {}

    @property
    def region(self) -> str:
        return self._options(self._after.values)["region"]

    def spec(self, made: Collection[Edit]) -> ClusterSpec | None:
        """None if these edits make no sense without others."""
        if len(made) == len(self.edits):
            return self._new
        try:
            return ClusterSpec.model_validate(
                edits.applied(self._written, (e for e in made if not e.is_of_config))
            )
        except SpecError:
            return None

    def of(self, made: Collection[Edit]) -> Trial | None:
        if (key := frozenset(made)) not in self._done:
            if (spec := self.spec(made)) is None:
                return None
            config = edits.applied(self._before.values, (edit for edit in made if edit.is_of_config))
            self._done[key] = self._update(spec, config)
        return self._done[key]

    def _update(self, spec: ClusterSpec, config: Mapping[str, Any]) -> Trial:
        options = self._options(config)
        options["previous"] = self._old
        try:
            with redirect_stderr(
                io.StringIO()
            ):  # A guard announces a roll there, which the effects tell too.
                new = plan_spec(spec, **options)
            warnings = tuple(text for text in new.warnings if text not in self._old.warnings)
            return Trial(effects(self._old, new), warnings=warnings)
        except InputError as error:
            return Trial(refusals=tuple(str(error).splitlines()))

    def _options(self, values: Mapping[str, Any]) -> Options:
        """As `rehearse` chooses them. Both plans are of one stack, whatever the files are called."""
        config, given, home = replace(self._after, values=values), self._given, self._home
        options = place_of(config, given.region or config.region or home.region or DEFAULT_REGION)
        options.update(Options(config=values, deployed=True, run_dynamic=True))
        if account := home.account if given.deployer else config.account or home.account:
            options["account"] = account
        if deployer := given.deployer or config.role or home.deployer:
            options["deployer"] = deployer
        return options
