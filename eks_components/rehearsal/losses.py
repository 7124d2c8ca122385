"""What a step took away or opened unasked, found by comparing the cloud before it and after it."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from ipaddress import ip_network

from eks_components.rehearsal.intent import Intent
from eks_components.rehearsal.nouns import counted
from eks_components.sandbox.cloud.client import Violation
from eks_components.sandbox.cloud.survey import Cluster, Group, Survey
from eks_components.spec.access import short_policy_name


@dataclass(frozen=True)
class Losses:
    before: Survey
    after: Survey
    intent: Intent
    established: Collection[str]
    """The clusters that a successful step left. One that never worked may be given up."""
    succeeded: bool

    def violations(self) -> Iterator[Violation]:
        for id_, old in self.before.clusters.items():
            if new := self.after.clusters.get(id_):
                yield from self._version(old, new)
                yield from self._logs(old, new)
                yield from self._dns(id_, old, new)
                yield from self._capacity(id_)
                yield from self._access_lost(old, new)
            elif id_ in self.established and not self.intent.raises_generation():
                fate = "replaced" if self.after.clusters.keys() - self.before.clusters.keys() else "deleted"
                yield Violation("cluster", f"Cluster {old.name} was {fate}, and `generation` did not rise.")
        for id_, new in self.after.clusters.items():
            yield from self._endpoint(self.before.clusters.get(id_), new)
            yield from self._access_widened(self.before.clusters.get(id_), new)
        if self.succeeded:
            yield from self._strays()

    def _version(self, old: Cluster, new: Cluster) -> Iterator[Violation]:
        minors = [int(cluster.version.partition(".")[2]) for cluster in (old, new)]
        if minors[1] < minors[0] and not self.intent.allows_rollback():
            went = f"went back from {old.version} to {new.version}"
            yield Violation("version", f"Cluster {old.name} {went}, and `allow_rollback` is not set.")

    def _logs(self, old: Cluster, new: Cluster) -> Iterator[Violation]:
        was, now = old.log_group, new.log_group
        if was is None:
            return
        if now is None or now.created != was.created:  # EKS makes an empty one at once.
            yield Violation("logs", f"The logs of cluster {old.name} were deleted, though it remains.")
        elif 0 < now.days < (was.days or now.days + 1) and not self.intent.states_retention(
            new.name, now.days
        ):
            before = f"for {counted(was.days, 'day')}" if was.days else "for ever"
            kept = f"were kept {before}, and are now cut to {counted(now.days, 'day')}"
            yield Violation("logs", f"The logs of cluster {old.name} {kept}, which no setting states.")

    def _dns(self, id_: str, old: Cluster, new: Cluster) -> Iterator[Violation]:
        if self.intent.drops_dns():
            return
        has_nodes = any(group.ready for group in self.after.groups if group.cluster == id_)
        if old.has_dns and not new.has_dns:
            yield Violation("dns", f"CoreDNS was removed from cluster {old.name}, so no name resolves in it.")
        elif old.dns_runs and not new.dns_runs and has_nodes:
            yield Violation("dns", f"CoreDNS can run on none of the nodes that cluster {old.name} has left.")

    def _by_key(self, survey: Survey, cluster: str) -> dict[str, list[Group]]:
        keys, found = self.intent.before.groups | self.intent.after.groups, defaultdict(list)
        for group in survey.groups:
            if group.cluster == cluster and group.name in keys:
                found[keys[group.name]].append(group)
        return dict(found)

    def _capacity(self, cluster: str) -> Iterator[Violation]:
        """A replacement that stopped half way leaves two groups under a key, of which the larger counts."""
        old, new = self._by_key(self.before, cluster), self._by_key(self.after, cluster)
        had = {key: max(group.ready for group in groups) for key, groups in old.items()}
        for key in sorted(old.keys() & new.keys()):
            has = max(group.desired for group in new[key])
            limits = [had[key], max(group.most for group in new[key]), self.intent.edits_size(key)]
            if has < min(limit for limit in limits if limit is not None):
                went = f"went from {counted(had[key], 'node')} to {has}"
                yield Violation("capacity", f"Group {key} {went}, and no edit of its sizes asks for that.")
        gone = {key: count for key, count in had.items() if count and key not in new}
        if gone and (heirs := sorted(self.intent.new_groups())):
            yield from self._new_keys(gone, heirs, [group for key in heirs for group in new.get(key, ())])

    def _new_keys(self, gone: dict[str, int], heirs: list[str], groups: list[Group]) -> Iterator[Violation]:
        """Groups that go as others come may be the same ones under new keys."""
        had, has = sum(gone.values()), sum(group.ready for group in groups)
        had_grown = any(count > (self.intent.configured_size(key) or 0) for key, count in gone.items())
        is_stated = bool(self.intent.spec) and any(self.intent.edits_size(key) is not None for key in heirs)
        shrinks = had_grown and not is_stated and has < min(had, sum(group.most for group in groups))
        if shrinks or not (has or self.succeeded):
            yield Violation(
                "capacity",
                f"The {counted(had, 'node')} of {', '.join(sorted(gone))} went, "
                f"with {has} Ready in the new {', '.join(heirs)}.",
            )

    def _access_lost(self, old: Cluster, new: Cluster) -> Iterator[Violation]:
        ends_aws_auth = old.auth_mode != "API" and new.auth_mode == "API"
        for who, was in old.access.items():
            now = new.access.get(who)
            is_lost = now is None or (was.is_admin and not now.is_admin)
            # The roles of the stack's own nodes go with their groups, and `node-access` watches those.
            counts = not was.is_node or self.intent.names(who)
            if is_lost and counts and not self.intent.edits_access(who, ends_aws_auth):
                what = "access" if now is None else "admin access"
                yield Violation("access", f"{who} lost {what} to cluster {old.name}, which no edit asks for.")

    def _access_widened(self, old: Cluster | None, new: Cluster) -> Iterator[Violation]:
        for who, now in new.access.items():
            had = old.access[who].everywhere if old and who in old.access else []
            gained = {short_policy_name(arn) for arn in now.everywhere if arn not in had}
            for name in sorted(gained & set(map(short_policy_name, self.intent.scoped_policies(who)))):
                got = f"got the policy {name} on all of cluster {new.name}"
                yield Violation("access", f"{who} {got}, though the spec gives it `namespaces`.")

    def _endpoint(self, old: Cluster | None, new: Cluster) -> Iterator[Violation]:
        had = old.public_ranges if old else []
        asked = self.intent.public_ranges(new.name, was_limited=bool(had))
        # A list that is asked for may gain single addresses: those by which the nodes call.
        opened = [
            cidr
            for cidr in new.public_ranges
            if not _is_within(cidr, [*had, *asked]) and not (asked and cidr.endswith("/32"))
        ]
        if opened:
            to = ", ".join(opened)
            yield Violation("endpoint", f"The endpoint of cluster {new.name} was opened to {to} unasked.")

    def _strays(self) -> Iterator[Violation]:
        known = {node.instance_id for node in self.intent.before.nodes}
        for group in self.after.groups:
            key = self.intent.after.groups.get(group.name)
            reasons = [reason for id_, reason in group.not_joined.items() if id_ not in known]
            if reasons and key and self.intent.expects_nodes(key, names_cluster=bool(group.cluster)):
                nodes = counted(len(reasons), "new node")
                yield Violation("nodes-join", f"{nodes} of group {key} did not join: {reasons[0]}")


def _is_within(cidr: str, ranges: list[str]) -> bool:
    inner, outers = ip_network(cidr, strict=False), (ip_network(each, strict=False) for each in ranges)
    return any(inner.network_address in outer and inner.prefixlen >= outer.prefixlen for outer in outers)
