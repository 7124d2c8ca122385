"""Field managers: who owns which field of an object under server-side apply."""

from typing import Any

from eks_components.sandbox.providers.values import Path, Properties

CREATOR = "pulumi-kubernetes"
"""The manager of a plain create."""

_SERVER_METADATA = {"creationTimestamp", "generation", "managedFields", "resourceVersion", "uid"}


def taken_over(live: Properties, manager: str) -> list[Properties] | None:
    """The object's managedFields once `manager` has the fields of its plain create, and kubectl's.

    Without this, the first apply would conflict with the create, and could not remove a field.
    None means that there is nothing to take.
    """
    entries = live["metadata"].get("managedFields", [])
    taken = [entry for entry in entries if _is_client_side(entry)]
    if not taken:
        return None
    taken += [e for e in entries if e["manager"] == manager and e["operation"] == "Apply"]
    fields: Properties = {}
    for entry in taken:
        fields = _union(fields, entry["fieldsV1"])
    ours = {**taken[0], "manager": manager, "operation": "Apply", "fieldsV1": fields}
    return [ours, *(entry for entry in entries if entry not in taken)]


def _is_client_side(entry: Properties) -> bool:
    name = entry["manager"]
    plain = entry["operation"] == "Update" and not entry.get("subresource")
    return plain and (name == CREATOR or name.startswith("kubectl"))


def _union(left: Properties, right: Properties) -> Properties:
    return {key: _union(left.get(key, {}), right.get(key, {})) for key in left | right}


def with_live(live: Any, body: Any, path: Path) -> Any:
    """The body with the live value at an ignored path, so that an apply neither reverts it nor conflicts."""
    if not path:
        return live
    step, rest = path[0], path[1:]
    if isinstance(body, dict) and isinstance(live, dict):
        return body | {
            key: with_live(live[key], body[key], rest)
            for key in body.keys() & live.keys()
            if step in ("*", key)
        }
    if isinstance(body, list) and isinstance(live, list):
        return [
            with_live(live[i], item, rest) if step in ("*", i) and i < len(live) else item
            for i, item in enumerate(body)
        ]
    return body


def importable(live: Properties) -> Properties:
    """The inputs of an imported object: its identity, and the fields that some client has set."""
    fields: Properties = {}
    for entry in live["metadata"].get("managedFields", []):
        if not entry.get("subresource"):
            fields = _union(fields, entry["fieldsV1"])
    owned: Properties = _owned(live, fields)
    metadata = {key: item for key, item in owned.get("metadata", {}).items() if key not in _SERVER_METADATA}
    bare = identity(live)
    return owned | bare | {"metadata": metadata | bare["metadata"]}


def identity(live: Properties) -> Properties:
    """The least that names an object. Applying it gives up every field."""
    metadata = {key: live["metadata"][key] for key in ("name", "namespace") if key in live["metadata"]}
    return {"apiVersion": live["apiVersion"], "kind": live["kind"], "metadata": metadata}


def _owned(value: Any, fields: Properties) -> Any:
    if not isinstance(value, dict) or not fields.keys() - {"."}:
        return value
    return {key: _owned(item, fields[f"f:{key}"]) for key, item in value.items() if f"f:{key}" in fields}
