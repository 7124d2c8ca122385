"""An IAM role with its policies. To depend on the component is to depend on all of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pulumi_aws as aws
from pulumi import Config, Input, Output, ResourceOptions

from eks_components.components.core import plain_mocks
from eks_components.components.core.base import Component, child_of
from eks_components.components.core.lookups import Lookups
from eks_components.components.core.outputs import refuse
from eks_components.components.core.ref import Defaults
from eks_components.components.iam.grants import Grant, guard_grants
from eks_components.render import iam, names
from eks_components.spec import RoleSpec


@dataclass(frozen=True)
class Purpose:
    """Who may assume a role, and the `policies` and inline `documents` that its kind needs."""

    trust: Input[iam.Document]
    policies: Sequence[str] = ()
    documents: Mapping[str, Any] = field(default_factory=dict)
    stem: str | None = None  # Of its generated name. By default, the logical name.


class Role(Component):
    """The role of `spec`, or with `arn` one that exists, for which nothing is made."""

    kind = "Role"

    resource: aws.iam.Role | None
    arn: Output[str]
    name: Output[str]

    def __init__(
        self,
        name: str,
        spec: RoleSpec,
        purpose: Purpose | Callable[[Output[iam.Place]], Purpose],
        *,
        arn: Input[str] | None,
        defaults: Defaults,
        opts: ResourceOptions | None,
        lookups: Lookups | None = None,
    ) -> None:
        if arn is not None and spec != RoleSpec():
            refuse(name, "the role exists, so `role` settings would have no effect. Remove them or the ARN.")
        super().__init__(name, opts, lookups)
        self._spec, self._defaults = spec, defaults
        self._grants: dict[str, Grant] = {}
        # What identifies the role before it exists.
        self.key = arn if isinstance(arn, str) else name
        if arn is not None:
            self.resource, self.arn = None, Output.from_input(arn)
            self.name = self.arn.apply(lambda arn: arn.rpartition("/")[2])
        else:
            self._make(purpose if isinstance(purpose, Purpose) else purpose(self.lookups.place))
        self.register_outputs({"arn": self.arn, "name": self.name})

    def _make(self, purpose: Purpose) -> None:
        spec = self._spec
        self.resource = role = self._role(purpose.trust, purpose.stem or self.logical_name)
        self.arn, self.name = role.arn, role.name
        self._attach({policy: policy for policy in purpose.policies if spec.default_policies}, spec.policies)
        self._managed()
        self._inline({**(purpose.documents if spec.default_policies else {}), **spec.inline_policies})
        guard_grants(self, role, self._grants)

    def _role(self, trust: Input[iam.Document], stem: str) -> aws.iam.Role:
        spec = self._spec
        boundary = spec.permissions_boundary
        tags, spellings = self._defaults.all_tags(spec.tags), dict[str, str]()
        for key in (*self._default_tags(), *tags):
            if (other := spellings.setdefault(key.lower(), key)) != key:
                fix = "IAM refuses the two on one role. Spell them alike, or keep one."
                refuse(self.logical_name, f'the tags "{other}" and "{key}" differ only in case. {fix}')
        role = aws.iam.Role(
            self.logical_name,
            **names.choose(spec.name, spec.name_prefix, stem, names.ROLE_LIMIT),
            path=spec.path,
            description=spec.description,
            assume_role_policy=Output.json_dumps(trust),
            permissions_boundary=self._defaults.permissions_boundary if boundary is None else boundary,
            tags=tags or None,
            opts=child_of(self, delete_before_replace=False),  # What uses the old role is still running.
        )
        return plain_mocks.complete(role)

    def _default_tags(self) -> Mapping[str, Any]:
        """Those that the default provider adds to every resource."""
        configured = None if self.lookups.provider else Config("aws").get_object("defaultTags")
        return (configured or {}).get("tags") or {}

    def _attach(self, *groups: Mapping[str, Input[str]]) -> None:
        # By policy where it is known. Attaching is idempotent, so if a policy moved to another key,
        # deleting the old attachment would detach the new one.
        keyed: dict[str, Input[str]] = {}
        for given, policy in (item for group in groups for item in group.items()):
            key = policy_key(policy) if isinstance(policy, str) else given
            if key in keyed and not (isinstance(policy, str) and isinstance(keyed[key], str)):
                refuse(self.logical_name, f"two of its policies have the key {key}. Give the Output another.")
            keyed[key] = policy
        for key, policy in keyed.items():
            arn = Output.all(policy, self.lookups.partition).apply(lambda a: iam.managed_policy_arn(*a))
            attachment = aws.iam.RolePolicyAttachment(
                f"{self.logical_name}-{key}",
                role=self.name,
                policy_arn=arn,
                # The old role needs it until its nodes are gone.
                opts=child_of(self, delete_before_replace=False),
            )
            self._grants[f"policies.{key}"] = Grant(attachment, arn)

    def _managed(self) -> None:
        for key, spec in self._spec.managed_policies.items():
            name = f"{self.logical_name}-{key}"
            if f"policies.{key}" in self._grants:
                refuse(
                    self.logical_name, f"`managed_policies.{key}` is named as one of its policies. Rename it."
                )
            policy = aws.iam.Policy(
                name,
                **names.choose(spec.name, spec.name_prefix, name, names.POLICY_LIMIT),
                path=spec.path,
                description=spec.description,
                policy=Output.json_dumps(spec.document),
                tags=self._defaults.all_tags(self._spec.tags) or None,
                opts=child_of(self),
            )
            attachment = aws.iam.RolePolicyAttachment(
                name,
                role=self.name,
                policy_arn=policy.arn,
                opts=child_of(self, delete_before_replace=False),  # As for any other policy.
            )
            self._grants[f"policies.{key}"] = Grant(attachment, policy.arn)

    def _inline(self, documents: Mapping[str, Any]) -> None:
        for key, document in documents.items():
            inline = aws.iam.RolePolicy(
                f"{self.logical_name}-{key}",
                name=key,
                role=self.name,
                policy=Output.json_dumps(document),
                opts=child_of(self, delete_before_replace=False),
            )
            self._grants[f"inline_policies.{key}"] = Grant(inline, key)


def policy_key(policy: str) -> str:
    managed_by_aws = not policy.startswith("arn:") or ":iam::aws:policy/" in policy
    return policy.rpartition("/")[2] if managed_by_aws else names.arn_key(policy)
