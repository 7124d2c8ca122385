"""Shows a plan to the policy pack as the engine would."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from eks_components import policy
from eks_components.testing.records import Resource
from eks_components.testing.result import Plan


def check(plan: Plan, config: Mapping[str, Any] | None, today: date | None) -> list[policy.Violation]:
    providers = [_default_provider(package, plan.config) for package in ("aws", "kubernetes")]
    return policy.check([*providers, *map(_node, plan.resources)], config, today=today)


def _node(resource: Resource) -> policy.Node:
    return policy.Node(
        resource.urn,
        resource.type,
        resource.name,
        inputs=resource.inputs,
        outputs=resource.outputs | {"id": resource.id},
        depends_on=resource.depends_on,
        property_dependencies=resource.property_dependencies,
        provider=resource.provider or _default_urn(resource.type.partition(":")[0]),
        delete_before_replace=resource.delete_before_replace,
    )


def _default_provider(package: str, config: Mapping[str, str]) -> policy.Node:
    """The engine makes it from the stack's config, which may hold default tags, for example."""
    inputs = {k.removeprefix(f"{package}:"): v for k, v in config.items() if k.startswith(f"{package}:")}
    return policy.Node(_default_urn(package), f"pulumi:providers:{package}", "default", inputs)


def _default_urn(package: str) -> str:
    return f"pulumi:providers:{package}::default"
