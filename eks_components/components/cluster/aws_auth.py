"""The aws-auth ConfigMap: written before any compute, always in place, keeping the rows of others."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import pulumi
import pulumi_kubernetes as k8s
from pulumi import CustomResource, Input, Output, Resource, ResourceOptions

from eks_components.components.cluster import access_guards, entries, old_roles
from eks_components.components.cluster.cluster import Cluster
from eks_components.components.core import plain_mocks
from eks_components.components.core.arguments import ClusterLike, Dict, expect, ref_of, spec_of
from eks_components.components.core.base import Component, child_of
from eks_components.components.core.kubeconfig import kubernetes_provider
from eks_components.components.core.locks import Fixed, Lock
from eks_components.components.core.outputs import checked, gated, known, refuse, text, wait
from eks_components.components.core.ref import wiring_of
from eks_components.components.core.wiring import NodeRows, Stage
from eks_components.components.iam.node_role import NodeRole
from eks_components.errors import InputError, Problem
from eks_components.render import aws_auth, names
from eks_components.render.aws_auth import Content, Rows
from eks_components.render.transitions import UNKNOWN
from eks_components.spec import AwsAuthSpec
from eks_components.spec.access import NodeKind
from eks_components.spec.outputs import spec_error

_METADATA = {"name": "aws-auth", "namespace": "kube-system"}


class AwsAuth(Component):
    """The rows of `spec`, and one for each of `node_roles`. Declare it before any compute."""

    kind = "AwsAuth"

    def __init__(
        self,
        name: str,
        cluster: ClusterLike,
        spec: AwsAuthSpec | Dict | None = None,
        *,
        node_roles: Sequence[NodeRole] = (),
        opts: ResourceOptions | None = None,
    ) -> None:
        cluster, spec = _cluster_of(name, cluster), spec_of(name, AwsAuthSpec, spec)
        expect(name, "node_roles", node_roles, Sequence)
        for role in node_roles:
            expect(name, "node_roles[]", role, NodeRole)
        if not spec.enabled:
            refuse(name, "`enabled: false` is for a ClusterSpec. Here, leave the AwsAuth out.")
        if not spec.node_rows and cluster.spec.auth_mode == "CONFIG_MAP":
            refuse(name, "`node_rows: false` would lock the nodes out in CONFIG_MAP mode. Remove it.")
        super().__init__(name, opts, cluster.lookups)
        self._cluster, self._spec = cluster, spec
        wiring = wiring_of(cluster.ref)
        self._node_roles = [role for role in node_roles if spec.node_rows or role.key in wiring.without_entry]
        elsewhere = [row.arn for row in self._spec.node_roles]
        keys = {role.key for role in node_roles} | {arn for arn in elsewhere if isinstance(arn, str)}
        self.node_role_arns = [*(role.arn for role in self._node_roles), *elsewhere]
        if not cluster.spec.endpoint.public:
            pulumi.log.warn(
                "aws-auth is behind a private-only endpoint, so the deployer needs a route to the VPC. "
                "List the range that it calls from in `endpoint.private_cidrs` to open the port.",
                self,
            )

        role_arn = cluster.spec.kubeconfig.role_arn
        self._caller: str | None = wait(self.lookups.caller if role_arn is None else role_arn)
        rows, stranger = self._rows(), self._stranger()
        # Someone with no access cannot read the live rows. They may deploy, if ours are unchanged.
        fixed: dict[str, Input[str]] = {
            "aws_auth": text(rows.apply(_as_recorded)).apply(names.digest),
            "generation": str(cluster.spec.generation),
        }
        refusal = stranger and f"it rewrites aws-auth, and {_no_access(stranger)}"
        unchanged = Lock(name, Fixed(fixed, refusal), opts=child_of(self))
        self._kubernetes = kubernetes_provider(
            name,
            cluster.ref,
            Output.all(cluster.kubeconfig, cluster.access.way_in).apply(lambda args: _marked(*args)),
            child_of(self),
            # Or a refresh would stop the edit that opens the endpoint. `_live` sees that no write is skipped.
            skip_update_unreachable=True,
            upsert_existing_objects=True,  # EKS, or an interrupted update, may have made it.
            enable_config_map_mutable=True,  # Or a change deletes it first, and locks the nodes out.
            enable_patch_force=True,  # EKS owns `mapRoles` once it has written to it.
        )
        anchor = k8s.core.v1.ConfigMapPatch(
            f"{name}-anchor", metadata=_METADATA, opts=self._kept([unchanged])
        )
        live = Content({}, {}) if stranger else self._live(anchor)
        content: Output[Content] = Output.all(rows, live).apply(self._content)
        self.resource = k8s.core.v1.ConfigMap(
            name,
            metadata={**_METADATA, "annotations": content.apply(lambda c: c.annotations)},
            data=content.apply(lambda c: c.data),
            opts=self._kept([anchor], ignore_changes=["data", "metadata"] if stranger else None),
        )
        with_entries = [role.arn for role in node_roles if role.key not in wiring.without_entry]
        written = Output.all(self.resource.data, self.resource.metadata, rows, with_entries)
        mapped = written.apply(lambda a: aws_auth.mapped(_held(*a[:2]), *a[2:]))
        of_spec = {entry.logical_name for entry in cluster.access_entries.values()}
        access_guards.keep_rows(cluster.site, cluster.ref, of_spec, mapped)
        wiring.add(Stage.ACCESS, self.resource)
        wiring.node_rows = NodeRows(self.resource, self.node_role_arns, keys)
        wiring.other_nodes |= bool(self._spec.node_roles)
        self.register_outputs({"data": self.resource.data})

    def _kept(self, depends_on: list[Resource], **options: Any) -> ResourceOptions:
        return child_of(
            self,
            depends_on=[*depends_on, *wiring_of(self._cluster.ref).before(Stage.ACCESS)],
            provider=self._kubernetes,
            retain_on_delete=True,  # It goes with the cluster. Deleting it sooner locks everyone out.
            delete_before_replace=False,
            **options,
        )

    def _rows(self) -> Output[Rows]:
        spec = self._spec
        kinds: list[NodeKind] = [*(r.node_kind for r in self._node_roles), *(r.kind for r in spec.node_roles)]

        def rows(values: list[Any]) -> Rows:
            node_arns, role_arns, user_arns = values
            roles, users = zip(role_arns, spec.roles, strict=True), zip(user_arns, spec.users, strict=True)
            of_groups = list(zip(node_arns, self._node_roles, strict=False))
            return Rows(
                nodes=[aws_auth.node_row(arn, kind) for arn, kind in zip(node_arns, kinds, strict=True)],
                roles=[aws_auth.role_row(arn, row.username, row.groups) for arn, row in roles],
                users=[aws_auth.user_row(arn, row.username, row.groups) for arn, row in users],
                accounts=spec.accounts,
                made=[arn for arn, role in of_groups if role.resource],
                lent=[arn for arn, role in of_groups if not role.resource],
            )

        arns = (self.node_role_arns, [row.arn for row in spec.roles], [row.arn for row in spec.users])
        return Output.all(*arns).apply(rows)

    def _content(self, values: list[Any]) -> Output[Content]:
        ours, live = values
        made, lent = (aws_auth.roles_on_their_way_out(ours, live, origin) for origin in ("made", "lent"))
        needed = Output.all(
            old_roles.existing(made, self.lookups), old_roles.in_use(lent, self._cluster.name, self.lookups)
        )
        return needed.apply(lambda found: _merge(ours, live, [*found[0], *found[1]]))

    def _live(self, anchor: CustomResource) -> Output[Content]:
        """A read fails if there is no ConfigMap, so an empty patch makes sure of one first.

        The id is unknown, and so nothing is read, in a preview that would create the patch or the caller's
        own entry, or change the way in. In an update it must not depend on that entry: see `Barrier`.
        """
        entry = self._cluster.access_entries.get(names.arn_key(self._caller or ""))
        pending = [_only_if_unknown(resource.id) for resource in (entry.resources if entry else [])]
        pending.append(_only_if_unknown(self._cluster.access.wait.ended))
        id_ = gated("{namespace}/{name}".format(**_METADATA), anchor.id, *pending)
        # A row may hold a secret that the spec no longer has. Those that it has are marked as we write.
        options = ResourceOptions(parent=self, provider=self._kubernetes, additional_secret_outputs=["data"])
        live = k8s.core.v1.ConfigMap.get(f"{self.logical_name}-live", id_, options)
        plain_mocks.complete(live)
        # The provider answers with nothing if it cannot reach the cluster. To a preview that is unknown.
        metadata = known(live.metadata).apply(lambda is_known: live.metadata if is_known else None)
        was_read = checked(gated(metadata, id_, Output.unsecret(self._cluster.kubeconfig)), _was_read)
        return Output.all(Output.unsecret(live.data), was_read).apply(lambda a: _held(*a))

    def _stranger(self) -> str | None:
        """The caller, if nothing in the spec lets them call the cluster."""
        cluster, record = self._cluster, self._cluster.record
        listed = [
            *entries.callers(cluster.access.entries, record),
            *(r.arn for r in (*self._spec.roles, *self._spec.users)),
        ]
        if (
            any(arn == UNKNOWN or not isinstance(arn, str | None) for arn in listed)
            or cluster.spec.kubeconfig.profile
        ):
            return None  # It cannot be told here, so the cluster decides.
        arn = self._caller
        if arn is None or names.without_path(arn) in {names.without_path(str(other)) for other in listed}:
            return None
        if wait(self.lookups.caller) == record.deployer:
            refuse("admins", f"the deployer must write aws-auth, and {_no_access(arn)}")
        return arn


def _cluster_of(name: str, given: ClusterLike) -> Cluster:
    ref = ref_of(name, given)
    wiring = wiring_of(ref)
    if ref.auth_mode == "API":
        refuse("aws_auth", "EKS ignores aws-auth in API mode. Use access entries.")
    if not isinstance(wiring.owner, Cluster):
        refuse(name, "aws-auth is written where the cluster is declared. Put these rows there.")
    if wiring.node_rows:
        where = "the Platform's `aws_auth`" if wiring.platform else "that one"
        refuse(name, f"the cluster has an AwsAuth, and two would undo each other. Put these rows in {where}.")
    return wiring.owner


def _as_recorded(rows: Rows) -> dict[str, Any]:
    """Stacks store a digest of this, so a new field must stay out of it."""
    return {key: value for key, value in asdict(rows).items() if key != "lent"}


def _held(data: Any, metadata: Any) -> Content:
    return Content(dict(data or {}), dict((metadata or {}).get("annotations") or {}))


def _was_read(metadata: Any) -> None:
    if not metadata:
        refuse(
            "aws_auth",
            "the cluster is unreachable, so aws-auth cannot be read. If your address has changed, add it to "
            "`endpoint.public_cidrs` or `endpoint.private_cidrs`. If the endpoint was changed by hand, run "
            "`pulumi up --refresh --skip-preview` to put it back, and then `pulumi up`.",
        )


def _marked(kubeconfig: str, way_in: str) -> str:
    """A plugin that could not reach the cluster in a refresh tries again only if its settings change."""
    mark = {"name": "eks-components/way-in", "extension": {"digest": way_in}}
    return json.dumps({**json.loads(kubeconfig), "extensions": [mark]})


def _only_if_unknown(value: Output[Any]) -> Output[Any]:
    return known(value).apply(lambda is_known: "" if is_known else value)


def _no_access(arn: str) -> str:
    return f"{arn} has no access to the cluster. List it in `admins` or `aws_auth`, or deploy as an admin."


def _merge(ours: Rows, live: Content, needed_roles: list[str]) -> Content:
    try:
        return aws_auth.merge(ours, live, needed_roles)
    except InputError as error:
        raise spec_error([Problem((), str(error))]) from None
