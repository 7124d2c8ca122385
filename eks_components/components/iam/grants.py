"""Refuse to make a role's policy anew while it has it.

Attaching is idempotent. So the new attachment is the old one, and deleting the old one takes the policy away.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import pulumi_aws as aws
from pulumi import CustomResource, Input, Output

from eks_components.components.core.base import Component, child_of
from eks_components.components.core.locks import Judged, Lock
from eks_components.components.core.outputs import known
from eks_components.render import names
from eks_components.render.grants import judge


@dataclass(frozen=True)
class Grant:
    resource: CustomResource
    policy: Input[str]  # The ARN of an attached policy, or the name of an inline one.


def guard_grants(owner: Component, role: aws.iam.Role, grants: Mapping[str, Grant]) -> None:
    """A preview cannot tell a replacement from a create after a refresh. IAM can, and is asked only then."""

    def live() -> Output[list[str]]:
        attached = owner.lookups.ask(aws.iam.get_role_policy_attachments_output, role_name=role.name)
        inline = owner.lookups.ask(aws.iam.get_role_policies_output, role_name=role.name)
        return Output.all(attached, inline).apply(
            lambda a: [
                *(each.policy_arn for each in a[0].attached_policies or []),
                *(a[1].policy_names or []),
            ]
        )

    def remade(grant: Grant) -> Output[bool]:
        return Output.all(known(role.id), known(grant.resource.id)).apply(
            lambda a: a[0] and not a[1] and Output.all(grant.policy, live()).apply(lambda b: b[0] in b[1])
        )

    facts = {
        f"{owner.logical_name}: {key}": {
            "policy": Output.from_input(grant.policy).apply(names.digest),
            "remade": remade(grant),
        }
        for key, grant in grants.items()
    }
    Lock(f"{owner.logical_name}-policies", Judged(judge, facts), opts=child_of(owner))
