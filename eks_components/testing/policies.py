"""Shows a plan to the policy pack as the engine would."""

from collections.abc import Iterable, Mapping

from eks_components import policy
from eks_components.errors import InputError
from eks_components.testing import catalog
from eks_components.testing.records import Resource
from eks_components.testing.spelling import suggestion


def nodes(resources: Iterable[Resource], stack_config: Mapping[str, str]) -> list[policy.Node]:
    providers = [_default_provider(package, stack_config) for package in ("aws", "kubernetes")]
    return [*providers, *map(_node, resources)]


def check_types(rules: Iterable[policy.Rule]) -> None:
    """A rule on a misspelt type would always pass. Only the types of an installed SDK can be told."""
    for rule in rules:
        known = catalog.resource_types()
        packages = {token.partition(":")[0] for token in known} - {"kubernetes", "pulumi", "pulumi-python"}
        for token in (
            each for each in rule.types if each.partition(":")[0] in packages and each not in known
        ):
            raise InputError(f"{rule.name}: {token!r} is no type. {suggestion(token, known)}".strip())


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
