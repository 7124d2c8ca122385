"""Turn an IAM caller into a Kubernetes identity, as EKS does."""

import time
from dataclasses import dataclass, replace

from eks_components.sandbox.kube.aws_auth import AwsAuth
from eks_components.sandbox.kube.model import AccessEntry, Caller, Identity, Principal


@dataclass(frozen=True)
class Authenticator:
    """All that decides who gets in. It is replaced whole on a change, so readers need no lock."""

    mode: str
    creator: Principal | None = None
    entries: tuple[AccessEntry, ...] = ()
    aws_auth: AwsAuth | None = None

    def in_effect(self) -> "Authenticator":
        """As the endpoint has it: EKS takes a moment to tell it of a new entry or policy."""
        now = time.monotonic()
        entries = tuple(
            replace(entry, policies=[policy for policy in entry.policies if policy.works_from <= now])
            for entry in self.entries
            if entry.works_from <= now
        )
        return replace(self, entries=entries)

    def authenticate(self, caller: Caller, private_dns: str | None = None) -> Identity | None:
        """`private_dns` is that of the instance whose id is the caller's session name."""
        identity = self._from_entries(caller.principal) or self._from_config_map(caller)
        if identity is None:
            return None
        names = (identity.username, *identity.groups)
        if private_dns is None and any("{{EC2PrivateDNSName}}" in name for name in names):
            return None
        username, *groups = (_fill(name, caller, private_dns or "") for name in names)
        return Identity(username, tuple(groups), identity.policies)

    def _from_entries(self, principal: Principal) -> Identity | None:
        if self.mode == "CONFIG_MAP":
            if self.creator and self.creator.is_same(principal):
                return Identity("kubernetes-admin", ("system:masters",))
            return None
        for entry in self.entries:
            if entry.principal.is_same(principal):
                return Identity(entry.effective_username, entry.effective_groups, tuple(entry.policies))
        return None

    def _from_config_map(self, caller: Caller) -> Identity | None:
        if self.mode == "API" or self.aws_auth is None:
            return None
        principal = caller.principal
        rows = self.aws_auth.roles if principal.is_role else self.aws_auth.users
        # A row whose role ARN has a path matches nobody. Of two rows for one ARN, the last holds.
        row = {row.arn.lower(): row for row in rows}.get(principal.canonical_arn.lower())
        if row:
            return Identity(row.username, row.groups)
        if principal.account in self.aws_auth.accounts:
            return Identity(principal.canonical_arn)
        return None


def _fill(template: str, caller: Caller, private_dns: str) -> str:
    values = {
        "{{AccountID}}": caller.principal.account,
        "{{SessionName}}": caller.session_name.replace("@", "-"),
        "{{SessionNameRaw}}": caller.session_name,
        "{{EC2PrivateDNSName}}": private_dns,
    }
    for placeholder, value in values.items():
        template = template.replace(placeholder, value)
    return template


def node_refusal(identity: Identity | None, role: Principal, node_name: str) -> str:
    """Why this identity may not be that node; empty if it may."""
    if identity is None:
        return f"its role {role.arn} has neither an access entry nor a row in aws-auth that counts"
    if "system:nodes" not in identity.groups:
        return f"its role {role.arn} is not in the group system:nodes"
    if identity.username != f"system:node:{node_name}":
        return f"its role {role.arn} signs in as {identity.username!r}, not as system:node:{node_name}"
    return ""
