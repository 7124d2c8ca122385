"""EKS's errors, and the checks that several of its resources share."""

import re

from eks_components.sandbox.cloud.base.errors import AwsError
from eks_components.sandbox.cloud.base.region import Region
from eks_components.sandbox.cloud.iam import roles
from eks_components.sandbox.kube import Principal

NAME = re.compile(r"[0-9A-Za-z][A-Za-z0-9_-]*")


def invalid(message: str, retried: bool = False) -> AwsError:
    return AwsError("InvalidParameterException", message, retried=retried)


def invalid_request(message: str) -> AwsError:
    return AwsError("InvalidRequestException", message)


def in_use(message: str) -> AwsError:
    return AwsError("ResourceInUseException", message)


def not_found(message: str) -> AwsError:
    return AwsError("ResourceNotFoundException", message)


def check_name(kind: str, name: str, limit: int) -> None:
    if not NAME.fullmatch(name) or len(name) > limit:
        raise invalid(
            f"The {kind} name {name!r} must match {NAME.pattern} and have at most {limit} characters"
        )


def check_quota(kind: str, count: int, limit: int) -> None:
    if count > limit:
        raise AwsError("ResourceLimitExceededException", f"The quota of {limit} {kind} is exceeded")


def role_for(region: Region, arn: str, service: str, needs: dict[str, str] | None = None) -> Principal:
    """A role of this account that `service` can assume and that has the policies it needs."""
    role = roles.find_principal(region, arn) if roles.is_role(arn) else None
    if role and not role.id:
        raise AwsError("AccessDeniedException", "Cross-account pass role is not allowed.")
    if role is None or not roles.trusts(region, role, service):
        raise invalid(
            f"Role with arn: {arn}, could not be assumed because it does not exist or the trusted entity "
            f"is not correct: it must trust {service}.amazonaws.com",
            retried=True,
        )
    if missing := roles.lacks(region, role, needs or {}):
        raise invalid(
            "The provided role doesn't have the Amazon EKS Managed Policies associated with it. "
            f"Please ensure the following policies are attached to {arn}: {', '.join(missing)}",
            retried=True,
        )
    return role


def key_is_usable(region: Region, arn: str) -> bool:
    """Another account's key is taken on trust."""
    *_, account, name = arn.split(":")
    return account != region.account or any(
        (key.arn == arn or name in key.aliases) and key.key_state == "Enabled"
        for key in region.moto("kms").keys.values()
    )
