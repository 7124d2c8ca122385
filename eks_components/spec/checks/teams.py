"""Checks of teams, and of their people against the others who may call the cluster."""

import re

from eks_components.errors import Problem, dotted_key
from eks_components.spec.checks.access import node_roles, service_linked
from eks_components.spec.checks.common import (
    Checks,
    Found,
    each,
    field_of_each,
    no_effect,
    principal,
    repeats,
)
from eks_components.spec.checks.node import label_syntax
from eks_components.spec.cluster import ClusterSpec
from eks_components.spec.drafts import under
from eks_components.spec.messages import nearest, show
from eks_components.spec.outputs import known_text
from eks_components.spec.team import TeamSpec
from eks_components.spec.values import name_complaint

checks = Checks()

_COUNTED = (
    "cpu", "memory", "ephemeral-storage", "pods", "services", "services.loadbalancers", "services.nodeports",
    "secrets", "configmaps", "persistentvolumeclaims", "replicationcontrollers", "resourcequotas",
    "requests.storage",
    *(f"{kind}.{what}" for kind in ("requests", "limits") for what in ("cpu", "memory", "ephemeral-storage")),
)  # fmt: skip


def key_problems(key: str) -> Found:
    if complaint := name_complaint(
        key, 63, r"[a-z0-9]([a-z0-9-]*[a-z0-9])?", "lower-case letters, digits and -"
    ):
        yield Problem((), f"{show(key)} names the namespace, and {complaint}")
    elif key.startswith("kube-"):
        fix = "Choose another, or give the access in `access_entries`."
        yield Problem((), f"{show(key)} is a namespace of Kubernetes, whose pods have wide rights. {fix}")


@checks.of(TeamSpec)
def access_is_for_someone(team: TeamSpec) -> Found:
    if not team.principals:
        yield from no_effect(team, "access", "with no `principals`. Add them.")
    members = list(each(team, "principals", lambda arn: arn))
    yield from repeats(members, "Keep one.", principal)
    for path, arn in members:
        yield from service_linked(path, arn)


@checks.of(TeamSpec)
def quota_names_what_kubernetes_counts(team: TeamSpec) -> Found:
    for key in team.quota:
        if key not in _COUNTED and not re.fullmatch(r"\S+/\S+|(requests\.)?hugepages-\w+", key):
            meant = nearest(key, _COUNTED, cutoff=0.5)
            fix = f"Did you mean `{meant}`?" if meant else "Use one such as cpu, memory or pods."
            yield Problem(("quota", key), f"{show(key)} is nothing that a quota counts. {fix}")


@checks.of(TeamSpec)
def labels_are_well_formed(team: TeamSpec) -> Found:
    for key, value in team.labels.items():
        yield from label_syntax(("labels", key), key, ("labels", key), known_text(value))


@checks.of(ClusterSpec)
def teams_fit_the_cluster(spec: ClusterSpec) -> Found:
    for key in spec.teams:
        yield from under(("teams", key), key_problems(key))
    rows = [row for name in ("roles", "users") for row in field_of_each(spec.aws_auth, name, "arn")]
    in_rows = {principal(arn): ("aws_auth", *path) for path, arn in rows}
    of_nodes = {principal(arn): path for path, arn, _ in node_roles(spec)}
    for path, members in field_of_each(spec, "teams", "principals"):
        if members and spec.auth_mode == "CONFIG_MAP":
            fix = "Use API_AND_CONFIG_MAP or API, or remove them."
            yield Problem(path, f"they need access entries, which `auth_mode: CONFIG_MAP` lacks. {fix}")
        for index, arn in enumerate(members):
            if place := in_rows.get(principal(arn)):
                fix = "An access entry would win over that row. Move the row to `access_entries` first."
            elif place := of_nodes.get(principal(arn)):
                fix = "A role of nodes cannot be in a team. Remove it."
            if place:
                yield Problem((*path, index), f"{show(arn)} is also at {dotted_key(place)}. {fix}")
