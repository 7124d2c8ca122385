"""What a program asks of the engine: resources and lookups."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

from eks_components.facts.wire import UNKNOWN


@cache
def dotted(token: str) -> str:
    """A token as Python spells it: `aws:eks/nodeGroup:NodeGroup` is `aws.eks.NodeGroup`."""
    package, *middle, member = token.split(":") if ":" in token else ("", token)
    modules = [part for module in middle for part in module.split("/")]
    if len(modules) > 1 and modules[-1].lower() == member.lower():
        modules.pop()
    return ".".join(part for part in (package, *modules, member) if part not in ("", "index"))


def is_token(token: str, wanted: str) -> bool:
    """Whether `wanted` is the token, or the end of its Python spelling (`eks.NodeGroup`)."""
    return token == wanted or f".{dotted(token)}".endswith(f".{wanted}")


def has_unknown(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(has_unknown, value.values()))
    if isinstance(value, list):
        return any(map(has_unknown, value))
    return bool(value == UNKNOWN)


@dataclass(eq=False, repr=False, slots=True)
class Resource:
    """One resource, as the engine receives it. Other resources are named by URN."""

    urn: str
    type: str
    name: str
    inputs: dict[str, Any]
    """As the provider gets them: camelCase, with secrets in the clear."""
    id: str = ""
    outputs: dict[str, Any] = field(default_factory=dict)
    secret_inputs: tuple[str, ...] = ()
    custom: bool = True
    """False for a component."""
    parent: str | None = None
    provider: str | None = None
    """None for the default provider."""
    depends_on: tuple[str, ...] = ()
    """All that it directly waits for: the sources of its inputs, its `depends_on` option, its provider,
    a parent that is not a component, and whatever the components around it wait for."""
    property_dependencies: dict[str, tuple[str, ...]] = field(default_factory=dict)
    protect: bool = False
    retain_on_delete: bool = False
    delete_before_replace: bool | None = None
    """None leaves the choice to the provider."""
    ignore_changes: tuple[str, ...] = ()
    replace_on_changes: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    import_id: str | None = None
    deleted_with: str | None = None
    timeouts: dict[str, str] = field(default_factory=dict)
    declared_at: tuple[str, int] | None = None
    """The file and line of the program's own code that led to it."""

    was: "Resource | None" = None
    """Its earlier self, in a plan whose `previous` is `deployed`."""
    replaced_by: tuple[str, ...] = ()
    """In such a plan, the inputs whose change replaces it."""

    def __repr__(self) -> str:
        return f"{dotted(self.type)} {self.name!r}"


@dataclass(frozen=True)
class Lookup:
    """One call of a provider function, such as `aws:ec2/getSubnet:getSubnet`."""

    token: str
    args: dict[str, Any]
    provider: str | None = None
