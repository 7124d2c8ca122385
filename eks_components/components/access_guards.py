"""The guards that keep the deployer, and those whom aws-auth lists, from being locked out."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pulumi import Output, Resource

from eks_components.components.cluster_access import level
from eks_components.components.locks import Judged, Lock
from eks_components.components.outputs import gated
from eks_components.render import access
from eks_components.spec import AccessEntrySpec

if TYPE_CHECKING:
    from eks_components.components.cluster import Cluster


def before_cluster(
    cluster: "Cluster", entries: Mapping[str, AccessEntrySpec], login: Output[Any]
) -> list[Resource]:
    """The cluster waits for these, so they refuse in time even with no preview. So does `login`."""
    spec, creator = cluster.spec, cluster.record.creator
    grants = [[entry.principal, level(entry)] for entry in entries.values()]
    grants += [[creator, access.ADMIN]] if creator else []
    role_arn = spec.kubeconfig.role_arn
    facts = {
        "grants": grants,
        "deployer": [gated(cluster.lookups.caller, login), *([] if role_arn is None else [role_arn])],
        "hand_over": spec.hand_over,
    }
    rule = Judged(access.deployer_stays, facts)
    guards: list[Resource] = [Lock(f"{cluster.logical_name}-deployer", rule, opts=cluster.child())]
    if spec.auth_mode == "API":
        configs = cluster.live.access_configs if cluster.live else None
        live_mode = configs[0].authentication_mode if configs else ""
        guards.append(_rows_lock(cluster, {"entries": [arn for arn, _ in grants], "live_mode": live_mode}))
    return guards


def keep_rows(cluster: "Cluster", rows: Output[dict[str, str]]) -> None:
    """Record who is let in by aws-auth, for the update that moves to API mode and no longer reads it."""
    of_spec = {entry.logical_name for entry in cluster.access_entries.values()}

    def needy(found: dict[str, str]) -> dict[str, str]:
        # That update knows only the entries of the cluster's spec, so the others are taken off here.
        entries = {access.principal_key(arn): name for arn, name in cluster.ref.order.principals.items()}
        return {
            who: kind
            for who, kind in found.items()
            if (name := entries.get(access.principal_key(who))) is None
            or (name in of_spec and kind != "nodes")
        }

    _rows_lock(cluster, {"mode": cluster.spec.auth_mode, "rows": rows.apply(needy)})


def _rows_lock(cluster: "Cluster", facts: dict[str, Any]) -> Lock:
    opts = cluster.child()
    opts.parent = cluster.identity  # Or an AwsAuth that depends on the Cluster would wait for its own record.
    return Lock(f"{cluster.logical_name}-rows", Judged(access.rows_have_entries, facts), opts=opts)
