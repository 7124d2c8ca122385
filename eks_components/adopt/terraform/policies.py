"""What the documents of a role say: who may assume it, and what it may do."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from eks_components.adopt.draft import Tree
from eks_components.adopt.terraform.state import Resource
from eks_components.adopt.terraform.takeover import Takeover


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _allowing(document: Any) -> Iterator[Tree]:
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        for each in listed(json.loads(document)["Statement"]):
            if isinstance(each, dict) and each.get("Effect") == "Allow":
                yield each


def rights(takeover: Takeover, role: Resource) -> list[Tree]:
    """The statements that allow the role something, as far as the state has its policies."""
    name, state = role.required("name"), takeover.state
    types = ("aws_iam_role_policy", "aws_iam_role_policy_attachment")
    own = [resource for resource in state.of(*types) if resource.text("role") == name]
    attached = {resource.text("policy_arn") for resource in own}
    policies = (*own, *(policy for policy in state.of("aws_iam_policy") if policy.text("arn") in attached))
    return [statement for policy in policies for statement in _allowing(policy.whole.get("policy"))]


def resources_of(statements: list[Tree], action: str) -> list[str]:
    with_it = (each for each in statements if action in listed(each.get("Action")))
    return sorted({str(arn) for each in with_it for arn in listed(each.get("Resource", "*"))})


def _principals(statement: Tree, kind: str) -> list[str]:
    principal = statement.get("Principal")
    return [str(p) for p in listed(principal.get(kind, []))] if isinstance(principal, dict) else ["*"]


def _conditions(statement: Tree, key: str) -> list[str]:
    conditions = statement.get("Condition")
    tests = conditions.items() if isinstance(conditions, dict) else ()
    return [
        str(value)
        for operator, test in tests
        if isinstance(test, dict) and "Not" not in operator
        for value in listed(test.get(key, []))
    ]


def _is_ours(takeover: Takeover, provider: str) -> bool:
    return bool(takeover.issuer) and provider.endswith(f":oidc-provider/{takeover.issuer}")


def service_accounts(takeover: Takeover, role: Resource) -> list[tuple[str, str]]:
    """The namespace and name of each that may assume the role by IRSA. Either may have a wildcard."""
    found = []
    for statement in _allowing(role.whole.get("assume_role_policy")):
        if any(_is_ours(takeover, provider) for provider in _principals(statement, "Federated")):
            for subject in _conditions(statement, f"{takeover.issuer}:sub") or ["*"]:
                parts = re.fullmatch(r"system:serviceaccount:([^:]+):([^:]+)", subject)
                found.append((parts[1], parts[2]) if parts else ("*", "*"))
    return sorted(found, key=lambda account: (bool(re.search(r"[*?]", "".join(account))), account))


def trusts_outsiders(takeover: Takeover, role: Resource) -> bool:
    """For a role of pods: whether another cluster, a person or another service may assume it too."""
    itself = role.text("arn")
    for statement in _allowing(role.whole.get("assume_role_policy")):
        only_itself = _conditions(statement, "aws:PrincipalArn") == [itself]
        if (
            any(not _is_ours(takeover, provider) for provider in _principals(statement, "Federated"))
            or any(not service.startswith("pods.eks.") for service in _principals(statement, "Service"))
            or (not only_itself and any(arn != itself for arn in _principals(statement, "AWS")))
        ):
            return True
    return False
