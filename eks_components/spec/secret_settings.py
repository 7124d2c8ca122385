"""Which settings can hold a secret, and what stands in for one whose value cannot be known.

Any other setting becomes part of a name or an id, or decides what is built. Pulumi encrypts none of those.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, get_args, get_origin

from pydantic import BaseModel

from eks_components.errors import KeyPath
from eks_components.facts.regions import DEFAULT_REGION
from eks_components.spec.scalars import leaf_types

NOT_KEPT = (
    "is a secret, but this setting ends up in a name or an id, or decides what is built, "
    "and Pulumi shows those."
)

_TEXT = "secret-{hex}"
_SCRIPT = "# secret-{hex}"
_ROLE = "arn:{partition}:iam::{account}:role/secret-{hex}"
_PERSON = "00000000-0000-0000-0000-{digits}"
_GROUP = "sg-0{hex}"

# By `field` for every model that has it, or by `Model.field`.
_PLACEHOLDERS = {
    "accounts": "{digits}",
    "ami_id": "ami-0{hex}",
    "bottlerocket_settings": _TEXT,
    "description": _TEXT,
    "groups": _TEXT,
    "inline_policies": _TEXT,
    "instance_profile_arn": "arn:{partition}:iam::{account}:instance-profile/secret-{hex}",
    "kms_key_arn": "arn:{partition}:kms:{region}:{account}:key/{hex}",
    "labels": _TEXT,
    "namespaces": _TEXT,
    "overrides": _TEXT,
    "permissions_boundary": "arn:{partition}:iam::{account}:policy/secret-{hex}",
    "post_script": _SCRIPT,
    "pre_script": _SCRIPT,
    "prefix_list_id": "pl-0{hex}",
    "private_subnet_tags": _TEXT,
    "public_cidrs": "198.18.{low}.{byte}/32",
    "public_subnet_tags": _TEXT,
    "resource_tags": _TEXT,
    "security_group_ids": _GROUP,
    "session_policy": _TEXT,
    "ssh_key": _TEXT,
    "tags": _TEXT,
    "target_role_arn": _ROLE,
    "trust_anchor_arn": "arn:{partition}:rolesanywhere:{region}:{account}:trust-anchor/{hex}",
    "user_data_template": _SCRIPT,
    "username": _TEXT,
    "values": _TEXT,
    "FargateProfileSpec.subnet_ids": "subnet-0{hex}",
    "KubeconfigSpec.profile": _TEXT,
    "KubeconfigSpec.proxy_url": "https://secret-{hex}.invalid",
    "KubeconfigSpec.role_arn": _ROLE,
    "KubeletSpec.args": "--secret-{hex}",
    "KubeletSpec.config": _TEXT,
    "ManagedPolicySpec.document": _TEXT,
    "MappingSpec.arn": "arn:{partition}:iam::{account}:{principal}/secret-{hex}",
    "MembersSpec.groups": _PERSON,
    "MembersSpec.users": _PERSON,
    "NodeGroupSpec.subnet_ids": "subnet-0{hex}",
    "OidcLoginSpec.client_id": _TEXT,
    "OidcLoginSpec.groups_claim": _TEXT,
    "OidcLoginSpec.groups_prefix": _TEXT,
    "OidcLoginSpec.issuer_url": "https://secret-{hex}.invalid",
    "OidcLoginSpec.required_claims": _TEXT,
    "OidcLoginSpec.username_claim": _TEXT,
    "OidcLoginSpec.username_prefix": _TEXT,
    "PlacementSpec.group_name": _TEXT,
    "ReservationSpec.group_arn": "arn:{partition}:resource-groups:{region}:{account}:group/secret-{hex}",
    "ReservationSpec.id": "cr-0{hex}",
    "RuleSpec.cidr": "10.255.{low}.{byte}/32",
    "RuleSpec.security_group": _GROUP,
    "SpotSpec.max_price": "1.{digits}",
    "TaintSpec.value": _TEXT,
}
# Provider arguments that AWS builds ids and ARNs from, or gives back under other names.
_NAMING_ARGUMENT = re.compile(r"(\w+_)?(name|prefix|path|id|arn|role|url|cidr_block)s?")


@dataclass(frozen=True)
class Place:
    """Where the resources of a spec are, so that a placeholder's ARN agrees with its others."""

    partition: str = "aws"
    region: str = DEFAULT_REGION
    account: str = "123456789012"


@dataclass(frozen=True)
class Setting:
    """A field, and the path to one value inside it."""

    model: type[BaseModel]
    name: str
    inside: KeyPath = ()

    @property
    def keeps_secrets(self) -> bool:
        if self.name == "overrides" and len(self.inside) > 1:
            return not _NAMING_ARGUMENT.fullmatch(str(self.inside[1]))
        return self._template is not None

    @property
    def _template(self) -> str | None:
        return _PLACEHOLDERS.get(f"{self.model.__name__}.{self.name}", _PLACEHOLDERS.get(self.name))

    def placeholder(self, seed: str, place: Place, path: KeyPath = ()) -> str:
        """A value that suits the setting, and is the same for the same `seed`."""
        digest = sha256(seed.encode(errors="replace")).digest()
        return (self._template or _TEXT).format(
            hex=digest[:8].hex(),
            digits=10**11 + int.from_bytes(digest[:4]),
            low=digest[0] % 128,
            byte=digest[1],
            principal="user" if "users" in path else "role",
            **vars(place),
        )


def setting_at(model: type[BaseModel], path: KeyPath) -> Setting | None:
    """The setting that holds the value at `path`. None if a key on the way is not a setting."""
    if not path or (name := str(path[0])) not in model.model_fields:
        return None
    if name == "node_group_defaults" and path[1:]:
        return setting_at(model, ("node_groups", "", *path[1:]))
    annotation = model.model_fields[name].annotation
    section = next((leaf for leaf in leaf_types(annotation) if _is_model(leaf)), None)
    rest = path[2:] if get_origin(annotation) in (dict, list) else path[1:]
    return setting_at(section, rest) if section and rest else Setting(model, name, path[1:])


def _is_model(leaf: Any) -> bool:
    return isinstance(leaf, type) and not get_args(leaf) and issubclass(leaf, BaseModel)


def with_leaves(data: Any, new: Mapping[KeyPath, Any], path: KeyPath = ()) -> Any:
    """A copy of `data` with `new` values at their paths."""
    if path in new:
        return new[path]
    if isinstance(data, dict):
        return {key: with_leaves(item, new, (*path, key)) for key, item in data.items()}
    if isinstance(data, list | tuple):
        return [with_leaves(item, new, (*path, index)) for index, item in enumerate(data)]
    return data
