"""Who is calling: credentials, the principals behind them, and STS."""

import secrets
from datetime import timedelta

from eks_components.sandbox.cloud.base.calls import Call, Routes
from eks_components.sandbox.cloud.base.errors import AwsError
from eks_components.sandbox.cloud.base.records import Json, now
from eks_components.sandbox.cloud.base.region import Cloud, Region
from eks_components.sandbox.cloud.client import DEPLOYER
from eks_components.sandbox.cloud.iam import roles
from eks_components.sandbox.kube import Caller, Principal

ROUTES = Routes()
# IAM Identity Center's roles have a path, which their sessions' ARNs leave out.
_DEPLOYER_ROLE = "role/aws-reserved/sso.amazonaws.com/AWSReservedSSO_Deployer_0123456789abcdef"


def caller_with(access_key: str, region: Region) -> Caller:
    return region.cloud.callers.get(access_key) or Caller(Principal(region.arn("iam", "user/stranger"), ""))


def principal_for(role: str, region: Region) -> Principal:
    """The role of that name, or the role or user with that ARN; made if need be."""
    if role == DEPLOYER:
        role = region.cloud.deployer or role
    if role.startswith("arn:"):
        arn = role
    else:
        arn = region.arn("iam", _DEPLOYER_ROLE if role == DEPLOYER else f"role/{role}")
    if found := roles.find_principal(region, arn):
        return found
    path, name = roles.path_and_name(arn)
    if roles.is_role(arn):
        trust = roles.allowing("sts:AssumeRole", Principal={"AWS": region.arn("iam", "root")})
        made = region.iam.create_role(name, trust, path, None, "", [], "3600")
    else:
        made = region.iam.create_user(region.name, name, path)
    region.cloud.seeded.add(f"IAM {'role' if roles.is_role(arn) else 'user'} {name}")
    return Principal(arn, made.id)


def issue(cloud: Cloud, principal: Principal, session_name: str) -> Json:
    key, secret = f"ASIA{secrets.token_hex(8).upper()}", secrets.token_hex(20)
    cloud.callers[key] = Caller(principal, session_name if roles.is_role(principal.arn) else "", secret)
    return {
        "AccessKeyId": key,
        "SecretAccessKey": secret,
        "SessionToken": secrets.token_hex(16),
        "Expiration": now() + timedelta(hours=12),
    }


def _session(caller: Caller) -> Json:
    arn, user_id = caller.principal.arn, caller.principal.id or "AIDASTRANGER"
    account = arn.split(":")[4]
    if roles.is_role(arn):
        arn, user_id = caller.principal.session_arn(caller.session_name), f"{user_id}:{caller.session_name}"
    return {"Arn": arn, "Account": account, "UserId": user_id, "AssumedRoleId": user_id}


@ROUTES.serves("sts")
def get_caller_identity(call: Call) -> Json:
    return _session(call.caller)


@ROUTES.serves("sts")
def assume_role(call: Call) -> Json:
    arn, session_name = call["RoleArn"], call["RoleSessionName"]
    role = roles.find_principal(call.region, arn) if roles.is_role(arn) else None
    if role is None:
        who = _session(call.caller)["Arn"]
        raise AwsError("AccessDenied", f"User: {who} is not authorized to perform: sts:AssumeRole on {arn}")
    return {
        "Credentials": issue(call.cloud, role, session_name),
        "AssumedRoleUser": _session(Caller(role, session_name)),
    }
