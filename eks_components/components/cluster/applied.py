"""Have the `Applied` guard judge a cluster's step, and record it once EKS has taken it."""

from typing import Any

import pulumi
import pulumi_aws as aws
from pulumi import Input

from eks_components.components.cluster import live
from eks_components.components.cluster.identity import key_setting, role_setting, steps
from eks_components.components.core.base import Component, child_of
from eks_components.components.core.outputs import known, text
from eks_components.components.guards import Applied
from eks_components.render.transitions import REGION, Record
from eks_components.spec import ControlPlaneSpec


def applied(owner: Component, spec: ControlPlaneSpec, record: Record, cluster: aws.eks.Cluster) -> Applied:
    auto = spec.auto_mode
    settings = {
        "name": record.name,
        "newer": record.newer,
        REGION: owner.lookups.region,
        "is_new": known(cluster.id).apply(lambda is_known: not is_known),
        "unapplied": _unapplied(owner, spec, record, cluster),
        "version": spec.version,
        "allow_rollback": spec.allow_rollback,
        "auth_mode": spec.auth_mode,
        "encryption": text(key_setting(spec)),
        "auto_mode_role": text(role_setting(auto.role_arn, auto.role) if auto and auto.node_pools else None),
        "deletion_protection": spec.deletion_protection,
    }
    return Applied(owner.logical_name, settings, child_of(owner, depends_on=[cluster]))


def _unapplied(
    owner: Component, spec: ControlPlaneSpec, record: Record, cluster: aws.eks.Cluster
) -> Input[list[str]]:
    """The steps that the state says the cluster took, and EKS says it did not.

    A failed update leaves the wanted values in the state. A plain retry would see nothing to do, and go on
    to upgrade the nodes. So this asks, but only in an update, after the cluster's own step.
    """
    if pulumi.runtime.is_dry_run() or record.steps == steps(spec):
        return []

    def differences(answer: Any) -> list[str]:
        return [
            f"{setting}: Pulumi's state says {steps(spec)[setting]}, but EKS says {actual}: an earlier "
            "update failed, or the cluster was changed by hand. Run again with `--refresh`."
            for setting, actual in live.steps(answer).items()
            if actual != steps(spec)[setting]
        ]

    return owner.lookups.ask_afresh(aws.eks.get_cluster_output, name=cluster.name).apply(differences)
