"""The generated half of docs/spec.md."""

import json

from eks_components.spec import ClusterSpec
from eks_components.spec.base import Settings, default_of, kinds_of_section

MARKER = "<!-- Generated from the models: UPDATE_GOLDEN=1 .venv/bin/pytest tests/spec -->\n"
_CHANGES = {
    "update": "updates",
    "roll": "rolls nodes",
    "replace": "replaces",
    "generation": "replaces the cluster",
}
_TYPES = {"string": "text", "integer": "number", "number": "number", "boolean": "true/false"}


def reference():
    models = kinds_of_section(ClusterSpec)
    schema = ClusterSpec.model_json_schema()
    return "".join(_table(model, schema["$defs"].get(model.__name__, schema)) for model in models)


def _table(model, schema):
    rows = [
        f"| `{name}` | {_type(field)} | {_default(model, name)} | {_CHANGES.get(field.get('change'), '')} "
        f"| {' '.join(field['description'].split())} |\n"
        for name, field in schema["properties"].items()
    ]
    about = f"{schema['description']}\n\n" if "description" in schema else ""
    head = "| Key | Type | Default | A change | Meaning |\n|---|---|---|---|---|\n"
    return f"\n### {model.__name__}\n\n{about}{head}{''.join(rows)}"


def _type(schema):
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return f"[{name}](#{name.lower()})"
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"])
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(_type(option) for option in options if option.get("type") != "null")
    if schema["type"] == "array":
        return f"list of {_type(schema['items'])}"
    if schema["type"] == "object":
        entry = schema["additionalProperties"]
        return f"map of {_type(entry)}" if isinstance(entry, dict) else "map"
    return _TYPES[schema["type"]]


def _default(model, name):
    if model.model_fields[name].is_required():
        return "required"
    default = default_of(model, name)
    if isinstance(default, Settings):
        return "its defaults"
    return "unset" if default is None else f"`{json.dumps(default)}`".replace('"', "")
