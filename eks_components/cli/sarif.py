"""Violations as SARIF 2.1.0, which GitHub and editors show at a line of a file."""

from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from eks_components.policy import Rule, Violation
from eks_components.spec.unjudged import Unjudged
from eks_components.testing import Resource
from eks_components.testing.blame import Place

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"mandatory": "error", "advisory": "warning", "disabled": "none"}

Found = tuple[Violation, Resource, Place]


def log(rules: Sequence[Rule], found: Iterable[Found], unjudged: Iterable[Unjudged]) -> dict[str, Any]:
    numbers = {rule.name: number for number, rule in enumerate(rules)}
    driver = {
        "name": "eks-components",
        "version": version("eks-components"),
        "rules": list(map(_rule, rules)),
    }
    notes = [{"level": "note", "message": _message(str(each))} for each in unjudged]
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notes}],
        "results": [_result(*each) | {"ruleIndex": numbers[each[0].policy]} for each in found],
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.name,
        "shortDescription": _message(rule.description.partition("\n")[0]),
        "fullDescription": _message(rule.description),
        "help": _message(rule.description),
        "defaultConfiguration": {"level": _LEVELS[rule.level]},
    }


def _result(violation: Violation, resource: Resource, place: Place) -> dict[str, Any]:
    location = {
        "physicalLocation": {"artifactLocation": {"uri": _uri(place[0])}, "region": {"startLine": place[1]}},
        "logicalLocations": [{"name": resource.name, "fullyQualifiedName": resource.urn, "kind": "resource"}],
    }
    return {
        "ruleId": violation.policy,
        "level": _LEVELS[violation.level],
        "message": _message(f"{resource}: {violation.message}"),
        "locations": [location],
    }


def _message(text: str) -> dict[str, str]:
    """A single brace would start a placeholder."""
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _uri(file: str) -> str:
    """From the root of its git repository, as a pull request names it, or else from the current directory."""
    path = Path(file).resolve()
    root = next((folder for folder in path.parents if (folder / ".git").exists()), Path.cwd())
    return quote(bytes(path.relative_to(root))) if path.is_relative_to(root) else path.as_uri()
