"""Teams: for each a namespace, access to it, and a quota."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import pulumi_kubernetes as k8s
from pulumi import Output, Resource, ResourceOptions

from eks_components.components.cluster.cluster import Cluster
from eks_components.components.cluster.entries import level
from eks_components.components.controllers.installation import Installation
from eks_components.components.core.arguments import ClusterLike, Dict, ref_of, spec_of
from eks_components.components.core.base import Component, child_of
from eks_components.components.core.outputs import after, refuse, refuse_all, wait
from eks_components.components.core.ref import ClusterRef, wiring_of
from eks_components.components.core.wiring import Stage
from eks_components.components.iam.access_entry import AccessEntry
from eks_components.components.iam.principals import full_arn
from eks_components.render import iam, names
from eks_components.render.access import ADMIN, principal_key
from eks_components.spec import AccessEntrySpec, AccessPolicySpec, TeamSpec
from eks_components.spec.checks.teams import key_problems

# Under a quota of these, Kubernetes refuses a container that does not ask for some.
_DEFAULT_REQUESTS = {"cpu": "100m", "memory": "128Mi"}


class Teams(Component):
    """All the teams of a cluster, by namespace. EKS gives a principal one entry, whatever teams it is in.

    A workload that takes its namespace from `namespaces` waits for it, whatever its provider.
    """

    kind = "Teams"

    def __init__(
        self,
        name: str,
        cluster: ClusterLike,
        teams: Mapping[str, TeamSpec | Dict | None],
        *,
        opts: ResourceOptions | None = None,
    ) -> None:
        cluster = ref_of(name, cluster)
        if not isinstance(teams, Mapping):
            refuse(name, "give the teams as a dict, by the name of their namespace.")
        specs = {key: spec_of(f"{name}.{key}", TeamSpec, team) for key, team in teams.items()}
        for key in specs:
            refuse_all(f"{name}.{key}", key_problems(key))
            wiring_of(cluster).claim(f"the team {key}", name)
        super().__init__(name, opts, wiring_of(cluster).lookups)
        site = Installation(self, cluster)
        made = [each for key, team in specs.items() for each in self._namespace(site, key, team)]
        self._admit(cluster, specs)
        ready = site.join(Stage.CONTROLLERS, made)
        self.namespaces: dict[str, Output[str]] = {key: after(key, [ready]) for key in specs}
        self.register_outputs({"namespaces": self.namespaces})

    def _namespace(self, site: Installation, key: str, team: TeamSpec) -> list[Resource]:
        name = site.named(f"{self.logical_name}-{key}")
        namespace = k8s.core.v1.Namespace(
            name,
            metadata={"name": key, **({"labels": dict(team.labels)} if team.labels else {})},
            opts=site.options(retain_on_delete=True),  # Deleting it would delete the team's work and claims.
        )
        if not team.quota:
            return [namespace]
        made: list[Resource] = [namespace]
        metadata = {"name": "team", "namespace": key}
        requests = {
            what: amount
            for what, amount in _DEFAULT_REQUESTS.items()
            if what in team.quota or f"requests.{what}" in team.quota
        }
        if requests:
            limits = {"limits": [{"type": "Container", "default_request": requests}]}
            made.append(k8s.core.v1.LimitRange(name, metadata=metadata, spec=limits, opts=site.options(made)))
        hard = {"hard": dict(team.quota)}
        return [*made, k8s.core.v1.ResourceQuota(name, metadata=metadata, spec=hard, opts=site.options(made))]

    def _admit(self, cluster: ClusterRef, teams: Mapping[str, TeamSpec]) -> None:
        members = {
            f"{key}-{number}": (arn, key, team.access)
            for key, team in teams.items()
            for number, arn in enumerate(team.principals, 1)
        }
        plain = {
            at: full_arn(f"teams.{key}", arn, self.lookups)
            for at, (arn, key, _) in members.items()
            if isinstance(arn, str)
        }
        arns = wait(plain) or {}
        principals: dict[str, Any] = {}
        grants: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for at, (arn, key, access) in members.items():
            # By principal, as in `access_entries`. An Output is known only by its first place.
            first = next((own for own, known in principals.items() if known is arn), None)
            own = first or (names.arn_key(arns[at]) if at in arns else f"team-{at}")
            principals[own] = arns.get(at, arn)
            grants[own][access].append(key)
        for own, principal in principals.items():
            policies = [AccessPolicySpec(name=name, namespaces=keys) for name, keys in grants[own].items()]
            self._grant(cluster, own, principal, policies)

    def _grant(self, cluster: ClusterRef, key: str, principal: Any, policies: list[AccessPolicySpec]) -> None:
        wiring = wiring_of(cluster)
        owner = wiring.owner if isinstance(wiring.owner, Cluster) else None
        entry = None
        if isinstance(principal, str):
            if owner and principal_key(principal) == principal_key(owner.record.creator or ""):
                return  # EKS made its entry, as an admin.
            entry = next(
                (e for arn, e in wiring.entries.items() if principal_key(arn) == principal_key(principal)),
                None,
            )
        if not isinstance(entry, AccessEntry):
            # Under the cluster, so that a principal can move between a team and `access_entries`.
            parent = owner or self
            spec = AccessEntrySpec(principal=principal, policies=policies)
            AccessEntry(f"{parent.logical_name}-{key}", cluster, spec, opts=child_of(parent))
        elif level(entry.spec) != ADMIN:
            for policy in policies:
                held = entry.policies.get(iam.access_policy_name(policy.name))
                if held is None:
                    entry.associate(cluster, policy)
                elif held.namespaces:
                    refuse(
                        f"teams.{policy.namespaces[0]}",
                        f"{principal} has {policy.name} for other namespaces in {entry.logical_name}, and "
                        "EKS takes one list. Add this namespace there, and take the principal off the team.",
                    )
