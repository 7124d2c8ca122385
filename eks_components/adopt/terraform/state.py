"""The resources of a Terraform state file, or of what `terraform show -json` prints."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from eks_components.adopt.source import read_file
from eks_components.adopt.terraform.harmless import without_secrets
from eks_components.errors import InputError

MAX_BYTES = 64 * 2**20

T = TypeVar("T")

# Where a secret can be. An id or a version that Terraform marks (any value read from SSM is) is no secret.
_FREE_TEXT = frozenset(
    {
        "assume_role_policy",
        "configuration_values",
        "data",
        "description",
        "inline_policy",
        "labels",
        "oidc",
        "policy",
        "tag",
        "tag_specifications",
        "tags",
        "tags_all",
        "taint",
    }
)
_PULL = "Save the state itself with `terraform state pull > terraform.tfstate`."
_NOT_A_STATE = {
    "encrypted_data": f"is encrypted. {_PULL}",
    "backend": f"only says where the state is kept. {_PULL}",
    "planned_values": "is a plan. Run `terraform show -json` with no plan file.",
    "modules": "was written before Terraform 0.12. Run `terraform refresh` with a later release.",
    "deployment": "is Pulumi's state, not Terraform's. Name its cluster in `imports` by hand.",
}


INSTANCE_KEY = r'\[(?:\d+|"(?:[^"\\\n]|\\.)*")\]'


def without_keys(address: str) -> str:
    return re.sub(INSTANCE_KEY, "", address)


@dataclass(frozen=True, eq=False)
class Values:
    """Attributes of a resource or of one of its blocks. One that is absent reads as empty."""

    place: str
    values: Mapping[str, Any]

    def __bool__(self) -> bool:
        return bool(self.values)

    def _typed(self, key: str, value: Any, kind: type[T]) -> T:
        if value is None:
            return kind()
        if not isinstance(value, kind):
            raise InputError(
                f"{self.place}: `{key}` holds a {type(value).__name__}, which Terraform never writes there. "
                f"The file is damaged. {_PULL}"
            )
        return value

    def get(self, key: str, kind: type[T]) -> T:
        return self._typed(key, self.values.get(key), kind)

    def text(self, key: str) -> str | None:
        return self.get(key, str) or None

    def required(self, key: str) -> str:
        if text := self.text(key):
            return text
        raise InputError(f"{self.place}: has no `{key}`. Run `terraform apply -refresh-only`, and try again.")

    def flag(self, key: str) -> bool:
        return self.get(key, bool)

    def number(self, key: str) -> int:
        return self.get(key, int)

    def texts(self, key: str) -> list[str]:
        return [self._typed(key, item, str) for item in self.get(key, list)]

    def mapping(self, key: str) -> dict[str, str]:
        return {name: self._typed(key, item, str) for name, item in self.get(key, dict).items()}

    def blocks(self, key: str) -> list["Values"]:
        return [Values(self.place, self._typed(key, item, dict)) for item in self.get(key, list)]

    def block(self, key: str) -> "Values":
        return next(iter(self.blocks(key)), Values(self.place, {}))


@dataclass(frozen=True, eq=False)
class Resource(Values):
    address: str = ""
    type: str = ""
    key: str = ""  # Its `for_each` key or its module's, or else its name.
    managed: bool = True
    hidden: frozenset[str] = frozenset()  # Attributes that may hold a secret. `values` lacks it.
    marked: frozenset[str] = frozenset()  # Those that Terraform marks as sensitive.
    whole: Mapping[str, Any] = field(
        default_factory=dict, repr=False
    )  # With the secrets: only to be searched.
    depends_on: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        return self.required("id")

    @property
    def block_address(self) -> str:
        """Its address with no instance key, as `depends_on` has it."""
        return without_keys(self.address)

    @property
    def tags(self) -> dict[str, str]:
        """With the provider's default tags, and without those that only AWS may set."""
        if self.type == "aws_autoscaling_group":  # Providers before 5.0 also had a list of maps, `tags`.
            tags = {tag.required("key"): tag.text("value") or "" for tag in self.tag_blocks}
        else:
            tags = self.mapping("tags_all") | self.mapping("tags")
        return {key: value for key, value in tags.items() if not key.startswith("aws:")}

    @property
    def tag_blocks(self) -> list[Values]:
        return [*self.blocks("tag"), *self.blocks("tags")]


@dataclass
class State:
    source: str
    resources: list[Resource] = field(default_factory=list)
    deposed: list[str] = field(default_factory=list)  # Old objects that an interrupted apply left.

    def of(self, *types: str) -> list[Resource]:
        return [resource for resource in self.resources if resource.type in types and resource.managed]

    def find(self, type_: str, **wanted: str | None) -> Resource | None:
        """The resource that has any one of these attribute values."""
        for resource in self.of(type_):
            if any(value and resource.values.get(key) == value for key, value in wanted.items()):
                return resource
        return None


def read_state(path: Path) -> State:
    try:
        document = json.loads(read_file(path, MAX_BYTES))
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path}: is not complete JSON ({error}). It is cut short, or is no Terraform state. {_PULL}"
        ) from None
    root = Values(str(path), document if isinstance(document, dict) else {})
    for key, complaint in _NOT_A_STATE.items():
        if key in root.values:
            raise InputError(f"{path}: {complaint}")
    state = State(str(path))
    if root.values.get("version") == 4 and "resources" in root.values:
        _read_stored(root, state)
    elif "format_version" in root.values:
        _read_shown(Values(root.place, root.get("values", dict)).get("root_module", dict), state)
    else:
        raise InputError(
            f"{path}: is neither a Terraform state of version 4 nor `terraform show -json`. {_PULL}"
        )
    return state


def _read_stored(root: Values, state: State) -> None:
    for block in root.blocks("resources"):
        mode = "data" if block.text("mode") == "data" else None
        stem = ".".join(
            filter(None, [block.text("module"), mode, block.required("type"), block.required("name")])
        )
        for instance in block.blocks("instances"):
            index = instance.values.get("index_key")
            address = stem if index is None else f"{stem}[{_as_hcl(index)}]"
            marked = {
                name for path in instance.get("sensitive_attributes", list) for name in _marked_by(path)
            }
            if instance.values.get("deposed"):
                state.deposed.append(address)
            else:
                values, depends_on = instance.get("attributes", dict), instance.texts("dependencies")
                state.resources.append(_resource(state, block, address, values, marked, depends_on))


def _as_hcl(key: Any) -> str:
    """JSON's quoting is HCL's, but for two escapes and for what would start a template."""
    own = {"\\b": "\\u0008", "\\f": "\\u000c", "${": "$${", "%{": "%%{"}
    return re.sub(
        r"\\.|[$%]\{", lambda found: own.get(found[0], found[0]), json.dumps(key, ensure_ascii=False)
    )


def _marked_by(path: Any) -> frozenset[str]:
    """The attribute at the start of a path. An empty path marks the whole resource."""
    match path:
        case [{"value": str(name)}, *_]:
            return frozenset({name})
    return _FREE_TEXT | {"user_data", "user_data_base64"}


def _is_marked(marks: Any) -> bool:
    inner = list(marks.values()) if isinstance(marks, dict) else marks
    return any(map(_is_marked, inner)) if isinstance(inner, list) else marks is True


def _read_shown(root_module: dict[str, Any], state: State) -> None:
    modules = [Values(state.source, root_module)]
    for module in modules:
        modules += module.blocks("child_modules")
        for block in module.blocks("resources"):
            address = block.required("address")
            marked = {key for key, marks in block.get("sensitive_values", dict).items() if _is_marked(marks)}
            if block.values.get("deposed_key"):
                state.deposed.append(address)
            else:
                values, depends_on = block.get("values", dict), block.texts("depends_on")
                state.resources.append(_resource(state, block, address, values, marked, depends_on))


def _resource(
    state: State, block: Values, address: str, values: dict[str, Any], marked: set[str], depends_on: list[str]
) -> Resource:
    secret = marked & _FREE_TEXT & values.keys()
    if secret & {"tags", "tags_all"}:
        secret |= {"tags", "tags_all"}
    plain = {key: without_secrets(key, value) for key, value in values.items() if key not in secret}
    hidden = secret | {key for key in plain if plain[key] != values[key]}
    return Resource(
        place=f"{state.source}: {address}",
        values=plain,
        whole=values,
        marked=frozenset(marked),
        address=address,
        type=block.required("type"),
        key=_key(address, block.required("name")),
        managed=block.text("mode") != "data",
        hidden=frozenset(hidden),
        depends_on=tuple(depends_on),
    )


def _key(address: str, name: str) -> str:
    if keys := re.findall(r'\["(.*?)"\]', address):
        return str(keys[-1])
    modules = re.findall(r"module\.([\w-]+)", address)
    stem = modules[-1] if modules and name == "this" else name
    indexes = re.findall(r"\[(\d+)\]$", address)
    return f"{stem}-{indexes[0]}" if indexes and name != "this" else str(stem)
