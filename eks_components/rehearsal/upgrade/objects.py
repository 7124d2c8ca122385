"""Reading Kubernetes objects that no API server has checked."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from eks_components.rehearsal.workloads.manifests import Manifest


@dataclass(frozen=True, eq=False)
class Object:
    api_version: str
    kind: str
    namespace: str
    name: str
    file: str
    """With the line."""
    data: dict[str, Any]

    @classmethod
    def of(cls, each: Manifest) -> "Object":
        return cls(each.api_version, each.kind, each.namespace, each.name, each.place, each.body)

    @property
    def pod(self) -> Any:
        """A Pod itself, or the template of whatever makes pods."""
        owner = at(self.data, "spec", "jobTemplate") or self.data
        return self.data if self.kind == "Pod" else at(owner, "spec", "template")

    def __str__(self) -> str:
        namespace = at(self.data, "metadata", "namespace")
        return f"{self.kind} {f'{namespace}/' if namespace else ''}{self.name} ({self.file})"


def distinct(objects: Iterable[Object]) -> list[Object]:
    """As in a cluster, the last with a name takes the place of the others."""
    return list({(each.kind, each.namespace, each.name): each for each in objects}.values())


def at(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def mappings(items: Any) -> Iterator[dict[str, Any]]:
    return (item for item in (items if isinstance(items, list) else ()) if isinstance(item, dict))


def selects(selector: Any, labels: Any) -> bool:
    """As a budget's selector does: an empty one takes every pod, and a missing one none."""
    if not isinstance(selector, dict):
        return False
    have = {key: str(value) for key, value in labels.items()} if isinstance(labels, dict) else {}
    exact = selector.get("matchLabels")
    if isinstance(exact, dict) and any(have.get(key) != str(value) for key, value in exact.items()):
        return False
    return all(_holds(expression, have) for expression in mappings(selector.get("matchExpressions")))


def _holds(expression: dict[str, Any], labels: dict[str, str]) -> bool:
    value, values = labels.get(str(expression.get("key"))), expression.get("values")
    is_listed = isinstance(values, list) and value in list(map(str, values))
    answers = {"In": is_listed, "NotIn": not is_listed, "Exists": value is not None}
    return answers.get(str(expression.get("operator")), value is None)
