"""Where the cloud differs from what a step that succeeded had asked of it."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from eks_components.facts import tokens
from eks_components.rehearsal.arguments import snake
from eks_components.rehearsal.nouns import noun_of
from eks_components.rehearsal.snapshot import SECRET, Resource, Snapshot, name_in
from eks_components.sandbox.cloud.client import Violation
from eks_components.sandbox.cloud.survey import Survey

# The kind of each type's record in a survey, and the outputs that make its key.
_RECORDS = {
    tokens.CLUSTER: ("cluster", "arn"),
    tokens.AUTO_SCALING_GROUP: ("Auto Scaling group", "arn"),
    tokens.LOG_GROUP: ("log group", "arn"),
    tokens.ACCESS_ENTRY: ("access entry", "clusterName", "principalArn"),
    tokens.ACCESS_POLICY: ("access policy", "clusterName", "principalArn", "policyArn"),
    tokens.ADDON: ("add-on", "arn"),
    tokens.FARGATE_PROFILE: ("Fargate profile", "arn"),
    tokens.NODE_GROUP: ("node group", "arn"),
    tokens.ROLE: ("role", "arn"),
    tokens.ROLE_POLICY: ("inline policy", "role", "name"),
    tokens.ROLE_POLICY_ATTACHMENT: ("attachment", "role", "policyArn"),
    tokens.KMS_KEY: ("key", "arn"),
}
_AWS_NAMES = {"enabledClusterLogTypes": "logTypes"}


def mismatches(stack: Snapshot, cloud: Survey) -> Iterator[Violation]:
    for resource in stack.of_type(*_RECORDS):
        kind, *parts = _RECORDS[resource["type"]]
        key = [resource.get("outputs", {}).get(part) for part in parts]
        if resource.get("external") or resource.get("delete") or not all(isinstance(k, str) for k in key):
            continue
        subject = f"{noun_of(resource['type'])} {name_in(resource['urn'])}"
        for fault in _faults(resource, cloud.records.get(kind, {}).get(" ".join(key))):
            yield Violation("false-success", f"The step succeeded, but {subject} {fault}.")


def _faults(resource: Resource, record: dict[str, Any] | None) -> Iterator[str]:
    if record is None:
        yield "is not in the cloud"
        return
    if record.get("status", "ACTIVE") != "ACTIVE":
        yield f"is {record['status']}"
    for path, wanted, actual in _differences((), resource.get("inputs", {}), record):
        dotted = f"{'.'.join(path)}."
        if not any(dotted.startswith(f"{ignored}.") for ignored in resource.get("ignoreChanges", ())):
            yield f"has {snake('.'.join(path))} {json.dumps(actual)} in the cloud, not {json.dumps(wanted)}"


def _differences(
    path: tuple[str, ...], wanted: Any, actual: Any
) -> Iterator[tuple[tuple[str, ...], Any, Any]]:
    """Only in what both sides name. A secret is encrypted, and cannot be compared."""
    if isinstance(wanted, Mapping) and isinstance(actual, Mapping) and path != ("labels",):
        for key, value in wanted.items():
            # EKS keeps its list of ranges when it is sent none, or when the endpoint is private.
            if key == "publicAccessCidrs" and not (value and actual["endpointPublicAccess"]):
                continue
            if (name := _AWS_NAMES.get(key, key)) in actual and value not in ("$Latest", "$Default"):
                yield from _differences((*path, key), value, actual[name])
    elif SECRET not in str(wanted) and _normal(wanted) != _normal(actual):
        yield path, wanted, actual


def _normal(value: Any) -> Any:
    if isinstance(value, str) and value.startswith("{"):
        with suppress(ValueError):
            return json.loads(value)
    return sorted(map(str, value)) if isinstance(value, list) else value
