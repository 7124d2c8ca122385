"""The guards that keep the deployer, and those whom aws-auth lists, from being locked out."""

from collections.abc import Collection, Mapping
from typing import Any

from pulumi import Output, Resource

from eks_components.components.cluster.entries import level
from eks_components.components.cluster.site import Site
from eks_components.components.core.base import child_of
from eks_components.components.core.locks import Judged, Lock
from eks_components.components.core.outputs import gated
from eks_components.components.core.ref import ClusterRef, wiring_of
from eks_components.render import access
from eks_components.spec import AccessEntrySpec


def before_cluster(site: Site, entries: Mapping[str, AccessEntrySpec], login: Output[Any]) -> list[Resource]:
    """The cluster waits for these, so they refuse in time even with no preview. So does `login`."""
    spec, creator = site.spec, site.record.creator
    grants = [[entry.principal, level(entry)] for entry in entries.values()]
    grants += [[creator, access.ADMIN]] if creator else []
    role_arn = spec.kubeconfig.role_arn
    facts = {
        "grants": grants,
        "deployer": [gated(site.lookups.caller, login), *([] if role_arn is None else [role_arn])],
        "hand_over": spec.hand_over,
    }
    rule = Judged(access.deployer_stays, facts)
    guards: list[Resource] = [Lock(f"{site.name}-deployer", rule, opts=child_of(site.owner))]
    if spec.auth_mode == "API":
        configs = site.live.access_configs if site.live else None
        live_mode = configs[0].authentication_mode if configs else ""
        guards.append(_rows_lock(site, {"entries": [arn for arn, _ in grants], "live_mode": live_mode}))
    return guards


def keep_rows(site: Site, ref: ClusterRef, of_spec: Collection[str], rows: Output[dict[str, str]]) -> None:
    """Record who is let in by aws-auth, for the update that moves to API mode and no longer reads it.

    `of_spec` are the logical names of the entries that the cluster's own spec gives.
    """

    def needy(found: dict[str, str]) -> dict[str, str]:
        # That update knows only the entries of the cluster's spec, so the others are taken off here.
        entries = {access.principal_key(arn): name for arn, name in wiring_of(ref).principals.items()}
        return {
            who: kind
            for who, kind in found.items()
            if (name := entries.get(access.principal_key(who))) is None
            or (name in of_spec and kind != "nodes")
        }

    _rows_lock(site, {"mode": site.spec.auth_mode, "rows": rows.apply(needy)})


def _rows_lock(site: Site, facts: dict[str, Any]) -> Lock:
    opts = child_of(site.owner)
    opts.parent = site.identity  # Or an AwsAuth that depends on the Cluster would wait for its own record.
    return Lock(f"{site.name}-rows", Judged(access.rows_have_entries, facts), opts=opts)
