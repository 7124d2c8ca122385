"""The types in add-ons' configuration schemas, for the best-known settings.

EKS also refuses keys that a schema lacks. Those change with each release, so here any other key passes.
"""

from collections.abc import Iterator
from typing import Any

from eks_components.sandbox.cloud.base.records import Json

TEXT, WHOLE, SWITCH = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", dict: "object", list: "array"}


def _object(**properties: Json) -> Json:
    return {"type": "object", "properties": properties}


_TEXTS = {"type": "object", "additionalProperties": TEXT}
_RESOURCES = _object(limits=_TEXTS, requests=_TEXTS)
_CONTROLLER = _object(controller=_object(replicaCount=WHOLE, nodeSelector=_TEXTS))
_SCHEMAS = {
    "vpc-cni": _object(
        env=_TEXTS,
        init=_object(env=_TEXTS),
        enableNetworkPolicy=TEXT,
        enableWindowsIpam=TEXT,
        enableWindowsPrefixDelegation=TEXT,
        eniConfig=_object(create=SWITCH, region=TEXT),
        nodeAgent=_object(
            enabled=SWITCH,
            enableCloudWatchLogs=TEXT,
            enablePolicyEventLogs=TEXT,
            healthProbeBindAddr=TEXT,
            metricsBindAddr=TEXT,
        ),
        resources=_RESOURCES,
    ),
    "coredns": _object(
        autoScaling=_object(enabled=SWITCH, minReplicas=WHOLE, maxReplicas=WHOLE),
        computeType=TEXT,
        corefile=TEXT,
        nodeSelector=_TEXTS,
        replicaCount=WHOLE,
        resources=_RESOURCES,
    ),
    "kube-proxy": _object(mode=TEXT, resources=_RESOURCES),
    "aws-ebs-csi-driver": _CONTROLLER,
    "aws-efs-csi-driver": _CONTROLLER,
    "metrics-server": _object(replicas=WHOLE),
}


def schema_of(addon: str) -> Json:
    return _SCHEMAS.get(addon, _object())


def violations(schema: Json, value: Any, path: str = "$") -> Iterator[str]:
    found = _TYPES.get(type(value), "null")
    if found != schema["type"]:
        yield f"{path}: {found} found, {schema['type']} expected"
    elif found == "object":
        for key, item in value.items():
            if inner := schema.get("properties", {}).get(key, schema.get("additionalProperties")):
                yield from violations(inner, item, f"{path}.{key}")
