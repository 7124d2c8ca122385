"""The lengths, ranges and choices that the service models state, which AWS checks and moto does not."""

from collections.abc import Iterator
from typing import Any

from eks_components.sandbox.cloud.base.calls import Call
from eks_components.sandbox.cloud.base.errors import AwsError

CODES = {
    "autoscaling": "ValidationError",
    "ec2": "InvalidParameterValue",
    "eks": "InvalidParameterException",
    "iam": "ValidationError",
    "logs": "InvalidParameterException",
}


def check_limits(call: Call, shape: Any) -> None:
    if shape is not None and call.service in CODES:
        # The other models have minimums that AWS waives, and lists of choices that lag behind it.
        for problem in _problems(shape, call.params, "", strict=call.service == "eks"):
            raise AwsError(CODES[call.service], problem)


def _problems(shape: Any, value: Any, path: str, strict: bool) -> Iterator[str]:
    if shape.type_name == "structure":
        for name in shape.required_members if strict else ():
            if name not in value:
                yield f"{path}.{name} is required".lstrip(".")
        for name, item in value.items():
            yield from _problems(shape.members[name], item, f"{path}.{name}".lstrip("."), strict)
        return
    if shape.type_name == "list":
        for item in value:
            yield from _problems(shape.member, item, path, strict)
    elif shape.type_name == "map":
        for key, item in value.items():
            yield from _problems(shape.key, key, path, strict)
            yield from _problems(shape.value, item, f"{path}.{key}", strict)
    yield from _out_of_bounds(shape.metadata, value, path, strict)


def _out_of_bounds(bounds: dict[str, Any], value: Any, path: str, strict: bool) -> Iterator[str]:
    has_length = isinstance(value, str | list | dict | bytes)
    size, measure = (len(value), "length") if has_length else (value, "value")
    prefix = f"Value at '{path}' failed to satisfy constraint: Member must"
    if "max" in bounds and size > bounds["max"]:
        yield f"{prefix} have {measure} less than or equal to {bounds['max']}"
    if strict and "min" in bounds and not isinstance(value, list | dict) and size < bounds["min"]:
        yield f"{prefix} have {measure} greater than or equal to {bounds['min']}"
    if strict and "enum" in bounds and value not in bounds["enum"]:
        yield f"{prefix} be one of {bounds['enum']}, not {value!r}"
