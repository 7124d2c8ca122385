"""Refuses a type, name or field that does not exist. A test that asked for one would check nothing."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from eks_components.errors import InputError
from eks_components.spec.messages import nearest
from eks_components.testing import catalog
from eks_components.testing.records import Resource, dotted, is_token


def suggestion(word: str, *choices: Iterable[str], otherwise: str = "") -> str:
    """The nearest of all. Of two that are as near, the one of an earlier list."""
    meant = nearest(word, [each for listed in reversed(choices) for each in listed])
    return f"Did you mean `{meant}`?" if meant else otherwise


def types_named(wanted: str, present: Collection[str]) -> list[str]:
    """The tokens that `wanted` stands for: those that are present, or else those that could be."""
    if found := [token for token in present if is_token(token, wanted)]:
        return found
    known = catalog.resource_types()
    if found := [token for token in known if is_token(token, wanted)]:
        return found
    is_foreign = wanted.partition(":")[0] not in {token.partition(":")[0] for token in known}
    if is_foreign and "." not in wanted and wanted.rpartition(":")[2] in catalog.own_class_names():
        return []
    fix = suggestion(
        wanted,
        *(_spelt_like(wanted, tokens) for tokens in (present, known)),
        otherwise="Give a type token, or the end of its Python spelling, such as `eks.NodeGroup`.",
    )
    raise InputError(f"{wanted!r} is no type of the plan or of an installed SDK. {fix}")


def check_function(wanted: str, called: Collection[str]) -> None:
    if any(is_token(token, wanted) for token in called):
        return
    near = catalog.functions_like(wanted)
    if not any(is_token(token, wanted) for token in near):
        choices = (_spelt_like(wanted, tokens) for tokens in (called, near))
        fix = suggestion(wanted, *choices, otherwise="Give one such as `ec2.getSubnet`.")
        raise InputError(f"{wanted!r} is no function of an installed SDK. {fix}")


def _spelt_like(wanted: str, tokens: Iterable[str]) -> list[str]:
    """Whole, or as many of the last parts as `wanted` has."""
    parts = wanted.count(".") + 1
    return [token if ":" in wanted else ".".join(dotted(token).split(".")[-parts:]) for token in tokens]


def check_name(wanted: str, alike: Sequence[Resource], roots: Iterable[str]) -> None:
    """A name may well be absent, but not one that is there in another case or after its component's."""
    if any(each.name == wanted or fnmatchcase(each.name, wanted) for each in alike):
        return
    for pattern in (wanted, *(f"{root}-{wanted}" for root in roots)):
        for each in alike:
            if fnmatchcase(_loose(each.name), _loose(pattern)):
                raise InputError(f"No resource is named {wanted!r}. Did you mean `{each.name}`?")


def _loose(name: str) -> str:
    return name.lower().replace("_", "-")


def check_inputs(wanted: Mapping[str, Any], tokens: Sequence[str], resources: Sequence[Resource]) -> None:
    """Each input is one that at least one of the types takes."""
    for key, value in wanted.items():
        mistakes = []
        for token in tokens:
            if cls := catalog.arguments_class(token):
                mistake = next(_mistakes({key: value}, cls), None)
            else:  # With no SDK, only the plan shows what a type takes.
                alike = [each.inputs for each in resources if each.type == token]
                seen = sorted({name for inputs in alike for name in inputs})
                mistake = (key, seen) if alike and key not in seen else None
            if mistake is None:
                break
            mistakes.append(mistake)
        else:
            if mistakes:
                path = max((path for path, _ in mistakes), key=len)
                owner = dotted(tokens[0]) if len(tokens) == 1 else "any of the selected types"
                choices = [name for where, names in mistakes if where == path for name in names]
                raise InputError(f"`{path}` is not an input of {owner}. {_fix(path, choices)}")


def check_answer(answer: Mapping[str, Any], cls: type | None, token: str) -> None:
    for path, choices in _mistakes(answer, cls):
        raise InputError(f"`{path}` is not an output of {dotted(token)}. {_fix(path, choices)}")


def _fix(path: str, choices: list[str]) -> str:
    listed = f"Choose from: {', '.join(sorted(set(choices)))}." if choices else "It has none."
    return suggestion(path.rpartition(".")[2], choices, otherwise=listed)


def _mistakes(value: Any, cls: type | None, above: str = "") -> Iterator[tuple[str, list[str]]]:
    """The path of each key that is no field, and the fields that there are in its place."""
    if cls and isinstance(value, list | tuple):
        for item in value:
            yield from _mistakes(item, cls, above)
    elif cls and isinstance(value, Mapping):
        fields = catalog.fields(cls)
        for key, item in value.items():
            if key not in fields:
                yield f"{above}{key}", list(fields)
            elif isinstance(item, Mapping | list | tuple):
                yield from _mistakes(item, catalog.block_of(fields[key]), f"{above}{key}.")
