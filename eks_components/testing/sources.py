"""Planning a file as its stack would be deployed."""

from dataclasses import replace
from typing import Unpack

from eks_components.errors import InputError, Problem
from eks_components.facts.regions import DEFAULT_REGION
from eks_components.spec.error import SpecError
from eks_components.spec.source import Source
from eks_components.spec.stack_config import StackConfig
from eks_components.testing.entry import Options, plan_spec
from eks_components.testing.result import Plan


def place_of(config: StackConfig, region: str | None) -> Options:
    """The region, account, stack and project of a stack file. `region` wins over the file's."""
    options = Options(region=region or config.region or DEFAULT_REGION)
    for key, value in (("account", config.account), ("stack", config.stack), ("project", config.project)):
        if value:
            options[key] = value  # type: ignore[literal-required]
    return options


def plan_source(source: Source, **options: Unpack[Options]) -> Plan:
    """A refusal names the file."""
    options.setdefault("config", source.config.values)
    try:
        return plan_spec(source.spec, **options)
    except SpecError as error:
        raise SpecError(_placed(problem, source) for problem in error.problems) from None
    except InputError as error:
        raise InputError(f"{source.name}: {error}") from None


def _placed(problem: Problem, source: Source) -> Problem:
    """A component names a setting by its dotted path, or else names itself."""
    path, node = tuple(problem.key.split(".")), source.written.node
    file, line = node.place_of(path) if path[0] in node.children else (None, None)
    return problem if problem.line else replace(problem, source=file or source.name, line=line)
