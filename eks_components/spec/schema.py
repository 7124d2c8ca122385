"""The JSON Schema of a spec file, for editors. It knows keys and types; `load_spec` knows the rest."""

from typing import Any

from eks_components.spec.base import Settings, kinds_of_section
from eks_components.spec.cluster import ClusterSpec
from eks_components.spec.defaults import DEFAULTS
from eks_components.spec.node_group import EKS_EFFECTS

Schema = dict[str, Any]


def json_schema() -> Schema:
    """Pydantic's schema of the models, widened to the short forms that a file may use."""
    schema = ClusterSpec.model_json_schema()
    demands = _demands(schema, schema["$defs"])
    models = {model.__name__: model for model in kinds_of_section(ClusterSpec)}
    for name, definition in schema["$defs"].items():
        _widen_section(definition, models[name])
    _widen_section(schema, ClusterSpec)
    fields = schema["properties"]
    fields[DEFAULTS] = {"description": fields[DEFAULTS]["description"], "$ref": "#/$defs/NodeGroupSpec"}
    capacity = schema["$defs"]["NodePoolSpec"]["properties"]["capacity"]  # One alone needs no list.
    capacity["type"].append("string")
    fields["addons"] |= {"type": ["object", "array", "null"], "items": {"type": "string"}}
    fields["extends"] = {
        "description": "A file of settings to start from, or a list of them. Relative to this file.",
        "type": ["string", "array", "null"],
        "items": {"type": "string"},
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **schema,
        "title": "eks-components cluster spec",
        "type": "object",
        "patternProperties": {r"^(x-|\$schema$)": {}},
        # A base, or a file that extends one, may hold any part of a spec.
        "if": {
            "anyOf": [{"required": ["name"]}, {"required": ["name_prefix"]}],
            "not": {"required": ["extends"]},
        },
        "then": demands,
    }


def _demands(schema: Schema, definitions: Schema) -> Schema:
    """Only the keys that a whole spec must have, at any depth."""
    found: Schema = {"required": schema["required"]} if "required" in schema else {}
    if reference := schema.get("$ref"):
        found |= _demands(definitions[reference.rpartition("/")[2]], definitions)
    for choice in schema.get("anyOf", ()):
        found |= _demands(choice, definitions)
    for keyword in ("items", "additionalProperties"):
        if isinstance(inner := schema.get(keyword), dict) and (asked := _demands(inner, definitions)):
            found[keyword] = asked
    fields = {name: _demands(field, definitions) for name, field in schema.get("properties", {}).items()}
    if fields := {name: asked for name, asked in fields.items() if asked}:
        found["properties"] = fields
    return found


def _widen_section(schema: Schema, model: type[Settings]) -> None:
    schema.pop("required", None)
    schema["type"] = [
        "object",
        *["boolean"] * bool(model.switch),
        *["string"] * bool(model.short_field),
        "null",
    ]
    for field in schema["properties"].values():
        field.pop("title", None)
        field["description"] = " ".join(field["description"].split())  # A docstring is wrapped.
        _widen_value(field, optional=True)
        if change := field.pop("change", None):
            field["x-change"] = change


def _widen_value(schema: Schema, optional: bool = False) -> None:
    for inner in (*schema.get("anyOf", ()), *schema.get("oneOf", ()), schema.get("items")):
        if isinstance(inner, dict):
            _widen_value(inner)
    if isinstance(entry := schema.get("additionalProperties"), dict):
        _widen_value(entry, optional=True)  # A null removes what a base or the group defaults give.
    if choices := schema.pop("enum", None):
        del schema["type"]
        also = [EKS_EFFECTS[choice] for choice in choices if choice in EKS_EFFECTS]
        schema["anyOf"] = [{"enum": [*choices, *also]}, {"type": "string", "pattern": _in_any_case(choices)}]
    if "oneOf" in schema:
        schema["anyOf"] = schema.pop("oneOf")
    if "anyOf" in schema:
        schema["anyOf"] += [{"type": "null"}] * (optional and {"type": "null"} not in schema["anyOf"])
    elif schema.get("type", "null") != "null":
        # To an editor, an unquoted `1.30` is a number and `true` a boolean. To us they are text.
        # Likewise a quoted number is still a number.
        unquoted = ["number", "boolean"] * (schema["type"] == "string")
        if schema["type"] == "integer":
            unquoted, schema["pattern"] = ["string"], "^-?[0-9]+$"
        schema["type"] = [schema["type"], *unquoted, *["null"] * optional]


def _in_any_case(choices: list[str]) -> str:
    def either(character: str) -> str:
        return "[-_]" if character in "-_" else f"[{character.lower()}{character.upper()}]"

    return "^(" + "|".join("".join(map(either, choice)) for choice in choices) + ")$"
