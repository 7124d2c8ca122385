"""Judge an update by the cluster that EKS has, before any of its resources is declared.

A guard is skipped under `--target`, and one that follows the cluster comes late under `--skip-preview`.
These refusals come from the program, which always runs.
"""

from typing import Any

import pulumi_aws as aws
from pulumi import Input, Output

from eks_components.components.core.base import Component, child_of
from eks_components.components.core.outputs import checked, gated, if_known, known, refuse, wait
from eks_components.components.guards import Pin
from eks_components.errors import Problem
from eks_components.render import transitions
from eks_components.render.runs import REFRESH
from eks_components.render.transitions import Record
from eks_components.spec import ControlPlaneSpec
from eks_components.spec.outputs import spec_error

_NEW = "a new one"


def read(owner: Component, spec: ControlPlaneSpec, record: Record) -> aws.eks.GetClusterResult | None:
    """The cluster as it is now, if EKS lists it. Refuses a step that it cannot take, or must not unasked."""
    listed = wait(owner.lookups.ask(aws.eks.get_clusters_output).names) or []

    def described(name: str) -> Any:
        return wait(owner.lookups.ask(aws.eks.get_cluster_output, name=name)) if name in listed else None

    problems = [
        transitions.going_back(name)
        for name in record.newer
        if (newer := described(name)) and newer.status != "FAILED"
    ]
    cluster: aws.eks.GetClusterResult | None = described(record.name)
    now = steps(cluster) if cluster else {}
    if "version" in now:
        problems += transitions.version_step(now["version"], spec.version, spec.allow_rollback)
    if "auth_mode" in now:
        problems += transitions.auth_step(now["auth_mode"], spec.auth_mode)
    if problems:
        raise spec_error(problems)
    return cluster


def steps(cluster: aws.eks.GetClusterResult) -> dict[str, str]:
    modes = [config.authentication_mode for config in cluster.access_configs or []]
    found = {"version": cluster.version, "auth_mode": modes[0] if modes else None}
    return {setting: value for setting, value in found.items() if value}


def same(cluster: str, part: str, planned: Output[str], actual: Input[str]) -> Output[None]:
    """Refuses the replacement of a part of a live cluster, whatever caused it. A new id is not known yet."""

    def judge(values: list[Any]) -> None:
        if values[0] != values[1]:
            message = (
                f"the cluster {cluster} exists, and this update would make {part} anew. Look for an "
                f"override, a provider, a `--replace` or a change by hand that does so. "
                f"{transitions.NEW_CLUSTER}"
            )
            raise spec_error([Problem((), message)])

    return Output.all(_or_new(planned), actual).apply(judge)


def same_key(
    owner: Component, key: aws.kms.Key, record: Record, cluster: aws.eks.GetClusterResult | None
) -> Output[str]:
    """The key's ARN. The provider's lookup leaves out which key a cluster has, so a guard remembers it."""

    def whole(arn: str | None) -> None:
        if not arn:  # The provider reads it back as the last thing in a create.
            refuse(owner.logical_name, f"an earlier update left its encryption key half made. {REFRESH}")

    arn = checked(key.arn, whole)
    first = Pin(
        f"{owner.logical_name}-key", key=record.name, value=arn, follow=not cluster, opts=child_of(owner)
    ).value
    if not cluster:
        return arn
    # With no key remembered, a new one is right only for a cluster that began with none.
    had_one = record.fixed.get(transitions.KEY) == transitions.OWN_KEY
    remembered = if_known(first)
    expected: Output[str] = remembered.apply(
        lambda arn: arn or (_or_new(key.arn, "its own") if had_one else _or_new(key.arn))
    )
    return gated(key.arn, same(record.name, "its encryption key", key.arn, expected))


def _or_new(value: Output[str], instead: str = _NEW) -> Output[str]:
    return known(value).apply(lambda is_known: value if is_known else instead)
