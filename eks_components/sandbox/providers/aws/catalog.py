"""Finds the Terraform type behind a Pulumi token, and gives each of its fields its Pulumi name and shape."""

from collections.abc import Iterator
from dataclasses import dataclass

from eks_components.sandbox.providers.aws import renames
from eks_components.sandbox.providers.aws.members import Members
from eks_components.sandbox.providers.aws.schema import Schemas, Type
from eks_components.sandbox.providers.aws.sdk import PROVIDER, Annotation, Member, camel, split_token, squash
from eks_components.sandbox.providers.plugin import ProviderError

_PLURALS = (("y", "ies"), ("", "s"), ("", "es"), ("ex", "ices"), ("is", "es"), ("on", "a"), ("um", "a"))


@dataclass(frozen=True)
class Shape:
    """A resource or a function."""

    terraform_name: str
    type: Type
    optional_inputs: frozenset[str] = frozenset()


class Catalog:
    def __init__(self, schemas: Schemas, members: Members) -> None:
        self._schemas = schemas
        self._members = members
        self._names: dict[str, dict[str, str]] = {}
        self._shapes: dict[str, Shape] = {}

    def provider(self) -> Type:
        if "provider" not in self._shapes:
            found = self._members.get(PROVIDER)
            assert found
            self._shapes["provider"] = _shape("provider", self._schemas.load("provider"), found)
        return self._shapes["provider"].type

    def shape(self, token: str) -> Shape:
        if token not in self._shapes:
            module, member = split_token(token)
            section = "data" if member[0].islower() else "resource"
            name = self._terraform_name(section, module, member.removeprefix("get"))
            found = self._members.get(token)
            if name is None or found is None:
                raise ProviderError(
                    f"the sandbox cannot run {token}: its terraform-provider-aws has no such type, "
                    "or has it under a name that the sandbox does not know."
                )
            self._shapes[token] = _shape(name, self._schemas.load(f"{section}/{name}"), found)
        return self._shapes[token]

    def _terraform_name(self, section: str, module: str, member: str) -> str | None:
        if section not in self._names:
            self._names[section] = {squash(name): name for name in self._schemas.names(section)}
        candidates = [f"aws{prefix}{member}" for prefix in (module, *renames.MODULES.get(module, ()))]
        if module == "s3":
            candidates.append(f"aws_s3{member.removesuffix('V2')}")
        if renamed := renames.MEMBERS.get(f"{module}.{member}"):
            candidates = [renamed]
        return next(filter(None, (self._names[section].get(squash(name)) for name in candidates)), None)


def _shape(name: str, type_: Type, member: Member) -> Shape:
    bind(type_, member.properties, renames.PROPERTIES.get(name))
    return Shape(name, type_, member.optional_inputs)


def bind(type_: Type, properties: dict[str, Annotation], renamed: dict[str, str] | None = None) -> None:
    """Name an object's fields. One that the SDK lacks keeps a camelCase name, so that state loses nothing."""
    free = {squash(name): name for name in properties}
    names = {attribute: name for attribute, name in (renamed or {}).items() if free.pop(squash(name), None)}
    # Exact names go first: `tag` must not take `tags` from a field that is really called so.
    for spellings in (_exact, _inflected):
        for attribute in type_.fields:
            if attribute not in names and (key := next((s for s in spellings(attribute) if s in free), None)):
                names[attribute] = free.pop(key)
    taken = set(names.values())
    for attribute, field in type_.fields.items():
        if attribute in names:
            field.name = names[attribute]
            _bind_type(field.type, properties[field.name])
        else:
            name = camel(attribute)
            field.name = f"{name}_" if name in taken else name
            _bind_type(field.type, Annotation("any"))


def _bind_type(type_: Type, annotation: Annotation) -> None:
    if type_.kind == "object":
        bind(type_, annotation.properties)
    elif type_.element is None:
        type_.shown_as = annotation.kind
    elif type_.is_sequence and annotation.kind not in ("list", "any"):
        type_.single = True
        _bind_type(type_.element, annotation)
    else:
        _bind_type(type_.element, annotation.element or Annotation("any"))


def _exact(attribute: str) -> Iterator[str]:
    yield squash(attribute)


def _inflected(attribute: str) -> Iterator[str]:
    word = squash(attribute)
    for singular, plural in _PLURALS:
        if word.endswith(singular):
            yield word.removesuffix(singular) + plural
        if word.endswith(plural):
            yield word.removesuffix(plural) + singular
