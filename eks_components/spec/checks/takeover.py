"""Checks of the settings by which an adopted cluster stays as it was."""

from eks_components.errors import Problem
from eks_components.spec.access import AwsAuthSpec
from eks_components.spec.checks.common import Checks, Found, each, field_of_each, no_effect
from eks_components.spec.cluster import ClusterSpec
from eks_components.spec.drafts import under
from eks_components.spec.iam import RoleChoice, WorkloadIdentitySpec
from eks_components.spec.messages import show

checks = Checks()


@checks.of(AwsAuthSpec)
def rows_need_the_config_map(auth: AwsAuthSpec) -> Found:
    if not auth.enabled:
        names = "node_rows roles users accounts node_roles"
        yield from no_effect(auth, names, "with `enabled: false`. Remove one of them.")


@checks.of(ClusterSpec)
def only_nodes_have_node_rows(spec: ClusterSpec) -> Found:
    if spec.aws_auth.enabled and not (spec.node_groups or spec.fargate_profiles or spec.karpenter):
        yield from under(("aws_auth",), no_effect(spec.aws_auth, "node_rows", "with no nodes. Remove it."))


@checks.of(ClusterSpec)
def nodes_can_get_their_rows(spec: ClusterSpec) -> Found:
    if spec.auth_mode != "CONFIG_MAP":
        return
    if spec.aws_auth.enabled:
        if not spec.aws_auth.node_rows:
            message = "false would lock the nodes out in CONFIG_MAP mode, which has no entries. Remove it."
            yield Problem(("aws_auth", "node_rows"), message)
        return
    groups = each(spec, "node_groups", lambda group: group if group.kind == "self_managed" else None)
    for path, user in (*groups, (("karpenter",), spec.karpenter)):
        if isinstance(user, RoleChoice) and user.role_arn is None and not user.role.name:
            yield Problem(
                (*path, "role"),
                "gets a generated name, and with `aws_auth: false` nothing would let its nodes in. Give a "
                "`role.name` or `role_arn` that you list in aws-auth yourself, or remove `aws_auth: false`.",
            )


@checks.of(ClusterSpec)
def a_group_with_no_template_keeps_that(spec: ClusterSpec) -> Found:
    for path, address in each(spec, "omit", str):
        kind, _, key = address.partition("/")
        if kind == "ec2.LaunchTemplate" and key in spec.node_groups:
            group = "eks.NodeGroup" if spec.node_groups[key].kind == "managed" else "autoscaling.Group"
            if "launch_template" not in spec.keep.get(f"{group}/{key}", ()):
                yield Problem(
                    path,
                    f"the group needs {address}, since `keep` has no `launch_template` for {group}/{key}. "
                    "Delete this line too, and the group gets a template and new nodes.",
                )


@checks.of(ClusterSpec)
def karpenter_has_one_instance_profile(spec: ClusterSpec) -> Found:
    karpenter = spec.karpenter
    has_no_way_out = spec.network.vpc_id is None and spec.network.nat == "none"
    if karpenter and (karpenter.install or karpenter.isolated or has_no_way_out):
        reason = "here, as an installed or isolated Karpenter always has one. Remove it."
        yield from under(("karpenter",), no_effect(karpenter, "instance_profile", reason))


@checks.of(WorkloadIdentitySpec)
def a_borrowed_role_is_not_configured(identity: WorkloadIdentitySpec) -> Found:
    if identity.role_of is not None:
        yield from no_effect(identity, "role role_arn mode", "with `role_of`. Keep one of them.")


@checks.of(ClusterSpec)
def a_borrowed_role_has_an_owner(spec: ClusterSpec) -> Found:
    for path, key in field_of_each(spec, "workload_identities", "role_of"):
        owner = spec.workload_identities.get(key)
        if key is not None and (owner is None or owner.role_of or owner.mode != "pod_identity"):
            fix = "Name one, or move the role's settings here."
            yield Problem(path, f"{show(key)} is no Pod Identity with a role of its own. {fix}")
