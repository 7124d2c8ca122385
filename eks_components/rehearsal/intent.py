"""What a step asked for, which tells a deliberate loss from an accident.

The spec says so, where there is one. Otherwise the arguments of the program's resources do.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from eks_components.facts import tokens
from eks_components.rehearsal.snapshot import NAME_OF_GROUP, SECRET, Snapshot
from eks_components.spec import ClusterSpec

_EVERYONE = ["0.0.0.0/0", "::/0"]
_IDENTITY = "pulumi-python:dynamic/eks-components:Identity"
_ENTRIES = (tokens.ACCESS_ENTRY, tokens.ACCESS_POLICY)
_CONFIG_MAPS = (tokens.CONFIG_MAP, tokens.CONFIG_MAP_PATCH)


@dataclass(frozen=True)
class Intent:
    spec: ClusterSpec | None
    earlier: Sequence[ClusterSpec]
    """The last spec that was deployed in full, and those that were tried since."""
    settled: Snapshot
    """The stack after the last step that was deployed in full."""
    before: Snapshot
    after: Snapshot

    def _spec_unless_overridden(self, *arguments: str) -> ClusterSpec | None:
        overrides = self.spec.overrides.values() if self.spec else ()
        return None if any(name in each for each in overrides for name in arguments) else self.spec

    def raises_generation(self) -> bool:
        if self.spec and self.earlier:
            return self.spec.generation > self.earlier[0].generation
        old, new = _generations(self.settled), _generations(self.after)
        return any(new.get(urn, 0) > generation for urn, generation in old.items())

    def allows_rollback(self) -> bool:
        return self.spec is None or self.spec.allow_rollback

    def states_retention(self, cluster: str, days: int) -> bool:
        if spec := self._spec_unless_overridden("retention_in_days"):
            return "retention_days" in spec.logs.model_fields_set and spec.logs.retention_days == days
        groups = _inputs(self.after, tokens.LOG_GROUP, name=f"/aws/eks/{cluster}/cluster")
        return any(group.get("retentionInDays") == days for group in groups)

    def drops_dns(self) -> bool:
        """Auto Mode's nodes have DNS built in."""
        spec = self.spec
        if spec is None:
            return False
        is_off = "coredns" in spec.addons and not spec.addons["coredns"].enabled
        return is_off or bool(spec.auto_mode and not spec.node_groups and not spec.fargate_profiles)

    def public_ranges(self, cluster: str, was_limited: bool) -> list[str]:
        """Who may reach the public endpoint. A secret may stand for anyone."""
        inputs = _inputs(self.after, tokens.CLUSTER, name=cluster)
        config = inputs[0].get("vpcConfig", {}) if inputs else {}
        if SECRET in config or SECRET in str(config.get("publicAccessCidrs")):
            return _EVERYONE
        if spec := self._spec_unless_overridden("vpc_config"):
            endpoint = spec.endpoint
            stated = endpoint.public_cidrs if "public_cidrs" in endpoint.model_fields_set else None
            return [] if not endpoint.public else _EVERYONE if stated is None else list(stated)
        return config.get("publicAccessCidrs") or ([] if was_limited else _EVERYONE)

    def edits_size(self, key: str) -> int | None:
        """The size that an edit asks a group to have."""
        spec = self._spec_unless_overridden("scaling_config", "desired_capacity")
        if spec is None or key not in spec.node_groups or not self.earlier:
            old, new = _sizes(self.before, key), _sizes(self.after, key)
            return min(new - old, default=None)
        size = _stated_size(spec, key)
        return size if any(_stated_size(old, key) != size for old in self.earlier) else None

    def configured_size(self, key: str) -> int | None:
        """The size that a group had before the autoscaler moved it."""
        sizes = [old.node_groups[key].desired_size for old in self.earlier if key in old.node_groups]
        return max(sizes or _sizes(self.before, key), default=None)

    def new_groups(self) -> set[str]:
        """Their keys, whether they were made or not."""
        wanted = self.spec.node_groups if self.spec else self.after.groups.values()
        return set(wanted) - set(self.settled.groups.values())

    def expects_nodes(self, key: str, names_cluster: bool) -> bool:
        """A program's group may hold other machines, and the user's own template is only a stand-in here."""
        group = self.spec.node_groups.get(key) if self.spec else None
        return not group.launch_template if group else names_cluster

    def names(self, who: str) -> bool:
        return any(_grants(old, who, rows=True) for old in self.earlier)

    def edits_access(self, who: str, ends_aws_auth: bool) -> bool:
        """Rows have to leave the spec on the move to `API`, so that alone is no wish to lock anyone out."""
        edits_program = _declared(self.before, who, not ends_aws_auth) != _declared(
            self.after, who, not ends_aws_auth
        )
        spec = self.spec
        if spec is None or not self.earlier:
            return edits_program
        if edits_program and self._is_role_of_a_capability(who):
            return True
        if any(_grants(old, who, not ends_aws_auth) != _grants(spec, who, True) for old in self.earlier):
            return True
        # The default admin is in no spec.
        replaces_default = spec.admins is not None and any(old.admins is None for old in self.earlier)
        return replaces_default and edits_program

    def _is_role_of_a_capability(self, who: str) -> bool:
        """The spec does not name one that the library makes."""
        return any(_is(each.get("roleArn"), who) for each in _inputs(self.before, tokens.CAPABILITY))

    def scoped_policies(self, who: str) -> Iterator[str]:
        """The access policies for which the spec gives a principal a list of namespaces."""
        for entry in self.spec.access_entries.values() if self.spec else ():
            if _is(entry.principal, who):
                yield from (p.name for p in entry.policies if "namespaces" in p.model_fields_set)


def _inputs(snapshot: Snapshot, *types: str, **outputs: str) -> list[dict[str, Any]]:
    return [
        resource.get("inputs", {})
        for resource in snapshot.of_type(*types)
        if outputs.items() <= resource.get("outputs", {}).items()
    ]


def _generations(snapshot: Snapshot) -> dict[str, int]:
    """By the URN of each cluster's guard, which keeps it in a record of JSON."""
    records = {guard["urn"]: guard.get("inputs", {}).get("record") for guard in snapshot.of_type(_IDENTITY)}
    return {urn: json.loads(text)["generation"] for urn, text in records.items() if isinstance(text, str)}


def _stated_size(spec: ClusterSpec, key: str) -> int | None:
    group = spec.node_groups.get(key)
    return group.desired_size if group and "desired_size" in group.model_fields_set else None


def _sizes(snapshot: Snapshot, key: str) -> set[int]:
    groups = (g.get("inputs", {}) for g in snapshot.of_type(*NAME_OF_GROUP) if snapshot.group_key(g) == key)
    sizes = (g.get("scalingConfig", {}).get("desiredSize", g.get("desiredCapacity")) for g in groups)
    return {size for size in sizes if isinstance(size, int)}


def _is(arn: object, who: str) -> bool:
    return isinstance(arn, str) and re.sub(r":role/.+/", ":role/", arn) == who


def _grants(spec: ClusterSpec, who: str, rows: bool) -> list[object]:
    """All that a spec says of one principal."""
    auth = spec.aws_auth
    found: list[object] = ["admin" for admin in spec.admins or () if _is(admin, who)]
    found += [entry.model_dump() for entry in spec.access_entries.values() if _is(entry.principal, who)]
    for key, team in spec.teams.items():
        found += [(key, team.access) for principal in team.principals if _is(principal, who)]
    found += [own.model_dump() for own in spec.capabilities.chosen().values() if _is(own.role_arn, who)]
    if rows:
        found += [row.model_dump() for row in (*auth.roles, *auth.users) if _is(row.arn, who)]
        found += [row.model_dump() for row in auth.node_roles if _is(row.arn, who)]
        found += [account for account in auth.accounts if account == who]
    return found


def _declared(snapshot: Snapshot, who: str, rows: bool) -> set[str]:
    """The same for a program."""
    found = [each for each in _inputs(snapshot, *_ENTRIES) if _is(each.get("principalArn"), who)]
    if rows:
        found += [each["data"] for each in _inputs(snapshot, *_CONFIG_MAPS) if who in str(each.get("data"))]
    return {json.dumps(each, sort_keys=True) for each in found}
