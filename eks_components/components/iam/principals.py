"""The full ARN of a role. aws-auth and STS name a role without its path, and an access entry needs it."""

import re
from typing import Any

import pulumi_aws as aws
from pulumi import Input, Output

from eks_components.components.core.lookups import Lookups
from eks_components.components.core.outputs import refuse

_WITHOUT_PATH = re.compile(r"arn:[^:]+:iam::(\d+):role/([^/]+)")
_SSO = "AWSReservedSSO_"


def full_arn(place: str, principal: Input[str], lookups: Lookups) -> Output[str]:
    """An Output may be of a role in the making, so it is looked up only if IAM Identity Center's name."""

    def complete(values: list[Any]) -> Input[str]:
        arn, caller = values
        shape = _WITHOUT_PATH.fullmatch(arn)
        if shape is None or arn == caller:
            return str(arn)
        account, name = shape.groups()
        is_sso = name.startswith(_SSO)

        def choose(found: list[str] | None) -> str:
            if is_sso and not found:
                refuse(
                    place,
                    f"{arn} lacks its path, and the deployer's account has no such role to look up. Give the "
                    f"ARN that `aws iam get-role --role-name {name}` prints in the account {account}.",
                )
            return found[0] if found else str(arn)

        if account != caller.split(":")[4] or not (is_sso or isinstance(principal, str)):
            return choose(None)
        answer = lookups.ask(aws.iam.get_roles_output, name_regex=f"^{re.escape(name)}$")
        return answer.apply(lambda roles: choose(roles.arns))

    return Output.all(principal, lookups.caller).apply(complete)
