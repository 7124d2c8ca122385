"""Questions about moto's IAM (whom a role trusts, what it may do), and the checks that moto lacks."""

import json
import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

from eks_components.sandbox.cloud.base import backends
from eks_components.sandbox.cloud.base.calls import Call, Routes
from eks_components.sandbox.cloud.base.errors import AwsError
from eks_components.sandbox.cloud.base.records import Json
from eks_components.sandbox.cloud.base.region import Region
from eks_components.sandbox.kube import Principal

ROUTES = Routes()
PRINCIPAL_ARN = re.compile(r"arn:[a-z-]+:iam::(\d{12}):(role|user)/\S+")
NAME = re.compile(r"[\w+=,.@-]+", re.ASCII)

# A role is judged by one telling permission of each policy, so that a policy of the user's own will do.
CLUSTER_NEEDS = {"ec2:DeleteSecurityGroup": "AmazonEKSClusterPolicy"}
AUTO_MODE_NEEDS = {
    "ec2:CreateFleet": "AmazonEKSComputePolicy",
    "ec2:CreateSnapshot": "AmazonEKSBlockStoragePolicy",
    "elasticloadbalancing:CreateRule": "AmazonEKSLoadBalancingPolicy",
    "ec2:CreateNetworkInterface": "AmazonEKSNetworkingPolicy",
}
PULL_NEEDS = {"ecr:BatchGetImage": "AmazonEC2ContainerRegistryPullOnly"}
NODE_NEEDS = {"eks:DescribeCluster": "AmazonEKSWorkerNodePolicy", **PULL_NEEDS}
AUTO_NODE_NEEDS = {"eks-auth:AssumeRoleForPodIdentity": "AmazonEKSWorkerNodeMinimalPolicy", **PULL_NEEDS}
FARGATE_NEEDS = {"ecr:BatchGetImage": "AmazonEKSFargatePodExecutionRolePolicy"}
CNI_NEEDS = {
    "ipv4": {"ec2:AssignPrivateIpAddresses": "AmazonEKS_CNI_Policy"},
    "ipv6": {"ec2:AssignIpv6Addresses": "an IPv6 policy for the CNI"},
}


def is_role(arn: str) -> bool:
    return ":role/" in arn


def path_and_name(arn: str) -> tuple[str, str]:
    _, *folders, name = arn.split(":", 5)[5].split("/")
    return "/".join(["", *folders, ""]), name


def name_of(arn: str) -> str:
    return arn.rpartition("/")[2]


def find_principal(region: Region, arn: str) -> Principal | None:
    """None if this account has no such role or user. Other accounts are taken at their word."""
    shape = PRINCIPAL_ARN.fullmatch(arn)
    if not shape or arn.split(":")[1] != region.partition:
        return None
    if shape[1] != region.account:
        return Principal(arn, "")
    return next((Principal(arn, item.id) for item in _entities(region, arn) if item.arn == arn), None)


def name_is_taken(region: Region, arn: str) -> bool:
    """Whether a role or user of that name exists, under any path."""
    return any(item.name == name_of(arn) for item in _entities(region, arn))


def _entities(region: Region, arn: str) -> list[Any]:
    return list((region.iam.roles if is_role(arn) else region.iam.users).values())


def profile_role(region: Region, profile: Json) -> Principal | None:
    """The role of the instance profile that a launch template names. LookupError if there is no profile."""
    name = profile.get("Name") or name_of(profile.get("Arn", ""))
    roles = region.iam.instance_profiles[name].roles
    return Principal(roles[0].arn, roles[0].id) if roles else None


def allowing(*actions: str, **fields: object) -> str:
    """A policy document of one statement."""
    statement = {"Effect": "Allow", "Action": actions if len(actions) > 1 else actions[0], **fields}
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]})


def trusts(region: Region, role: Principal, service: str, action: str = "sts:AssumeRole") -> bool:
    found = region.iam.roles.get(role.id)
    spellings = {f"{service}.amazonaws.com"}
    if service == "ec2":
        spellings.add(f"ec2.{region.domain}")
    return found is not None and any(
        statement["Effect"] == "Allow"
        and _covers(statement, action)
        and isinstance(statement.get("Principal"), dict)
        and spellings & set(_listed(statement["Principal"].get("Service", [])))
        for statement in _statements(found.assume_role_policy_document)
    )


def trusts_account(region: Region, role: Principal, issuer: str, namespace: str, account: str) -> bool:
    """Whether a service account's token, from a cluster with that issuer, can assume the role."""
    host, found = issuer.removeprefix("https://"), region.iam.roles.get(role.id)
    if found is None or f"IAM role {found.name}" in region.cloud.seeded:  # Its trust is not known here.
        return True
    provider = region.arn("iam", f"oidc-provider/{host}")
    claims = {
        f"{host}:sub": f"system:serviceaccount:{namespace}:{account}",
        f"{host}:aud": "sts.amazonaws.com",
    }
    return provider in region.iam.open_id_providers and any(
        statement["Effect"] == "Allow"
        and _covers(statement, "sts:AssumeRoleWithWebIdentity")
        and isinstance(statement.get("Principal"), dict)
        and provider in _listed(statement["Principal"].get("Federated", []))
        and all(
            any(fnmatchcase(claims.get(key, ""), pattern) for pattern in _listed(patterns))
            for test in ("StringEquals", "StringLike")
            for key, patterns in statement.get("Condition", {}).get(test, {}).items()
        )
        for statement in _statements(found.assume_role_policy_document)
    )


def policies(region: Region, role: Principal) -> dict[str, str]:
    """The documents of a role's attached and inline policies, by name."""
    found = region.iam.roles.get(role.id)
    if found is None:
        return {}
    attached = {
        policy.name: next(version.document for version in policy.versions if version.is_default)
        for policy in found.managed_policies.values()
    }
    return {**attached, **found.policies}


def lacks(region: Region, role: Principal, needs: dict[str, str]) -> list[str]:
    """The policies among `needs` whose permission the role does not have."""
    documents = policies(region, role).values()
    return [
        policy
        for action, policy in needs.items()
        if not any(_allows(document, action) for document in documents)
    ]


def may_tag(region: Region, role: Principal, action: str, made: str, keys: Collection[str]) -> bool:
    """Whether one statement allows the call with all of these tag keys, for the ARN `made`."""
    return any(
        statement["Effect"] == "Allow"
        and _covers(statement, action)
        and any(fnmatchcase(made, pattern) for pattern in _listed(statement.get("Resource", [])))
        and all(
            any(fnmatchcase(key, pattern) for pattern in _listed(test["aws:TagKeys"]))
            for test in statement.get("Condition", {}).values()
            for key in (keys if "aws:TagKeys" in test else ())
        )
        for document in policies(region, role).values()
        for statement in _statements(document)
    )


@lru_cache(maxsize=4096)
def _allows(document: str, action: str) -> bool:
    return any(item["Effect"] == "Allow" and _covers(item, action) for item in _statements(document))


def _statements(document: str) -> list[Json]:
    return _listed(json.loads(document)["Statement"])


def _covers(statement: Json, action: str) -> bool:
    return any(fnmatchcase(action.lower(), item.lower()) for item in _listed(statement.get("Action", [])))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def load_managed_policy(region: Region, name: str) -> str:
    """Puts one of AWS's own policies into moto, and returns its ARN; "" if there is none of that name."""
    if name not in backends.managed_policies():
        return ""
    policy = backends.managed_policy(name, region.account, region.name)
    region.iam.managed_policies.setdefault(policy.arn, policy)
    return str(policy.arn)


@ROUTES.serves("iam", "attach_role_policy", "get_policy", "get_policy_version")
def load_named_policy(call: Call) -> None:
    if ":iam::aws:policy/" in call["PolicyArn"]:
        load_managed_policy(call.region, name_of(call["PolicyArn"]))


@ROUTES.serves("iam")
def list_policies(call: Call) -> None:
    for name in backends.managed_policies() if call.get("Scope") != "Local" else ():
        load_managed_policy(call.region, name)


def _check_name(kind: str, name: str, taken: list[str]) -> None:
    if not NAME.fullmatch(name):
        raise AwsError("ValidationError", f"{kind} name {name} may have only letters, digits and +=,.@_-")
    if name.lower() in map(str.lower, taken):
        raise AwsError("EntityAlreadyExists", f"{kind} with name {name} already exists.")


@ROUTES.serves("iam")
def create_role(call: Call) -> None:
    _check_name("Role", call["RoleName"], [role.name for role in call.region.iam.roles.values()])


@ROUTES.serves("iam")
def create_instance_profile(call: Call) -> None:
    _check_name("Instance Profile", call["InstanceProfileName"], list(call.region.iam.instance_profiles))


@ROUTES.serves("iam")
def remove_role_from_instance_profile(call: Call) -> None:
    profile = call.region.iam.get_instance_profile(call["InstanceProfileName"])
    if all(role.name != call["RoleName"] for role in profile.roles):
        raise AwsError("NoSuchEntity", f"Role {call['RoleName']} is not in instance profile {profile.name}.")
