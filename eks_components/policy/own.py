"""A team's own rules, from their files."""

import runpy
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any

from eks_components.errors import InputError
from eks_components.policy.rule import Rule
from eks_components.policy.rules import RULES

RuleSource = Rule | ModuleType | str | PathLike[str]
"""A rule, or a module or a Python file that defines some."""
OwnRules = RuleSource | Iterable[RuleSource]


def load_rules(sources: OwnRules) -> tuple[Rule, ...]:
    """The rules that these files and modules define or import, less the library's own."""
    given: object = sources
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    unique = dict.fromkeys(Path(each) if isinstance(each, str) else each for each in listed)
    rules = tuple(dict.fromkeys(rule for each in unique for rule in _rules_of(each) if rule not in RULES))
    names = Counter(["all", *(rule.name for rule in (*RULES, *rules))])
    if taken := [name for name, count in names.items() if count > 1]:
        raise InputError(f"{taken[0]}: this name is taken by another rule. Rename your function.")
    return rules


def _rules_of(source: object) -> Iterator[Rule]:
    if isinstance(source, Rule):
        yield source
        return
    if not isinstance(source, ModuleType | PathLike):
        raise InputError(f"{source!r} is no rule. Decorate it with `resource_rule` or `stack_rule`.")
    names = vars(source) if isinstance(source, ModuleType) else _run(Path(source))
    if not (found := [each for each in names.values() if isinstance(each, Rule) and each not in RULES]):
        raise InputError(f"{source}: has no rule. Decorate a function with `resource_rule` or `stack_rule`.")
    yield from found


def _run(file: Path) -> dict[str, Any]:
    """As Python runs a script, so that it can import the files beside it."""
    if not file.is_file():
        raise InputError(f"{file}: is not a file. Give the Python file that defines your rules.")
    sys.path.insert(0, directory := str(file.absolute().parent))
    try:
        return runpy.run_path(str(file), run_name=file.stem)
    finally:
        sys.path.remove(directory)
