"""Who is calling: credentials, the principals behind them, and STS."""

from __future__ import annotations

import secrets
from datetime import timedelta
from typing import TYPE_CHECKING

from ..kube import Caller, Principal
from . import iam
from .calls import AwsError, Call, Json, now, serves
from .client import DEPLOYER

if TYPE_CHECKING:
    from .state import Cloud, Region

# IAM Identity Center's roles have a path, which their sessions' ARNs leave out.
_DEPLOYER_ROLE = "role/aws-reserved/sso.amazonaws.com/AWSReservedSSO_Deployer_0123456789abcdef"


class Identities:
    """The Kubernetes side calls `by_key` and `exists` from its own threads, so they take no lock."""

    def __init__(self, cloud: Cloud) -> None:
        self._cloud = cloud
        self._by_key: dict[str, Caller] = {}

    def by_key(self, access_key: str) -> Caller | None:
        return self._by_key.get(access_key)

    def exists(self, principal: Principal) -> bool:
        if not principal.id or not iam.is_role(principal.arn):
            return True
        return any(principal.id in region.iam.roles for region in list(self._cloud.regions.values()))

    def caller(self, access_key: str, region: Region) -> Caller:
        return self.by_key(access_key) or Caller(Principal(region.arn("iam", "user/stranger"), ""))

    def principal(self, role: str, region: Region) -> Principal:
        """The role of that name, or the role or user with that ARN; made if need be."""
        if role.startswith("arn:"):
            arn = role
        else:
            arn = region.arn("iam", _DEPLOYER_ROLE if role == DEPLOYER else f"role/{role}")
        if found := iam.find_principal(region, arn):
            return found
        path, name = iam.path_and_name(arn)
        if iam.is_role(arn):
            trust = iam.allowing("sts:AssumeRole", Principal={"AWS": region.arn("iam", "root")})
            made = region.iam.create_role(name, trust, path, None, "", [], "3600")
        else:
            made = region.iam.create_user(region.name, name, path)
        self._cloud.seeded.add(f"IAM {'role' if iam.is_role(arn) else 'user'} {name}")
        return Principal(arn, made.id)

    def issue(self, principal: Principal, session_name: str) -> Json:
        key, secret = f"ASIA{secrets.token_hex(8).upper()}", secrets.token_hex(20)
        self._by_key[key] = Caller(principal, session_name if iam.is_role(principal.arn) else "", secret)
        return {
            "AccessKeyId": key,
            "SecretAccessKey": secret,
            "SessionToken": secrets.token_hex(16),
            "Expiration": now() + timedelta(hours=12),
        }


def _session(caller: Caller) -> Json:
    arn, user_id = caller.principal.arn, caller.principal.id or "AIDASTRANGER"
    account = arn.split(":")[4]
    if iam.is_role(arn):
        arn, user_id = caller.principal.session_arn(caller.session_name), f"{user_id}:{caller.session_name}"
    return {"Arn": arn, "Account": account, "UserId": user_id, "AssumedRoleId": user_id}


@serves("sts")
def get_caller_identity(call: Call) -> Json:
    return _session(call.caller)


@serves("sts")
def assume_role(call: Call) -> Json:
    arn, session_name = call["RoleArn"], call["RoleSessionName"]
    role = iam.find_principal(call.region, arn) if iam.is_role(arn) else None
    if role is None:
        who = _session(call.caller)["Arn"]
        raise AwsError("AccessDenied", f"User: {who} is not authorized to perform: sts:AssumeRole on {arn}")
    return {
        "Credentials": call.cloud.identities.issue(role, session_name),
        "AssumedRoleUser": _session(Caller(role, session_name)),
    }
