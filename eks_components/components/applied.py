"""Have the `Applied` guard judge a cluster's step, and record it once EKS has taken it."""

from typing import Any

import pulumi
import pulumi_aws as aws
from pulumi import Input

from eks_components.components.base import Component
from eks_components.components.guards import Applied
from eks_components.components.identity import key_setting, role_setting, steps
from eks_components.components.outputs import checked, gated, refuse, text
from eks_components.render.transitions import Record
from eks_components.spec import ControlPlaneSpec


def applied(owner: Component, spec: ControlPlaneSpec, record: Record, cluster: aws.eks.Cluster) -> Applied:
    auto = spec.auto_mode
    settings = {
        "name": _confirmed_name(owner, spec, record, cluster),
        "version": spec.version,
        "allow_rollback": spec.allow_rollback,
        "auth_mode": spec.auth_mode,
        "encryption": text(key_setting(spec)),
        "auto_mode_role": text(role_setting(auto.role_arn, auto.role) if auto and auto.node_pools else None),
        "deletion_protection": spec.deletion_protection,
    }
    return Applied(owner.logical_name, settings, owner.child(depends_on=[cluster]))


def _confirmed_name(
    owner: Component, spec: ControlPlaneSpec, record: Record, cluster: aws.eks.Cluster
) -> Input[str]:
    """The cluster's name, once EKS confirms that it took the steps that the state says it did.

    A failed update leaves the wanted values in the state. A plain retry would see nothing to do, and go on
    to upgrade the nodes. So this asks, but only in an update, after the cluster's own step.
    """
    if pulumi.runtime.is_dry_run() or record.steps == steps(spec):
        return record.name

    def agrees(live: Any) -> None:
        modes = [config.authentication_mode for config in live.access_configs or []]
        for setting, actual in (("version", live.version), ("auth_mode", modes[0] if modes else None)):
            if actual and actual != steps(spec)[setting]:
                refuse(
                    setting,
                    f"Pulumi's state says {steps(spec)[setting]}, but EKS says {actual}: an earlier update "
                    "failed, or the cluster was changed by hand. Run again with `--refresh`.",
                )

    live = owner.lookups.ask(aws.eks.get_cluster_output, name=cluster.name)
    return gated(record.name, checked(live, agrees))
