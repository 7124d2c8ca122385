"""Custom resource definitions that accept any object, for kinds whose real schema is not at hand."""

from typing import Any

_ANY_OBJECT = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}


def plural_of(kind: str) -> str:
    return kind.lower() + ("es" if kind.endswith("ss") else "" if kind.endswith("s") else "s")


def definition(api_version: str, kind: str, namespaced: bool = False) -> dict[str, Any]:
    group, _, version = api_version.partition("/")
    plural = plural_of(kind)
    served = {"name": version, "served": True, "storage": True, "subresources": {"status": {}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced" if namespaced else "Cluster",
            "names": {"kind": kind, "plural": plural},
            "versions": [served | {"schema": _ANY_OBJECT}],
        },
    }
