"""Rules on what must wait for what. A destroy runs each of these dependencies backwards."""

from collections import defaultdict
from collections.abc import Iterator

from eks_components.facts import tokens
from eks_components.policy import topology
from eks_components.policy.rule import Finding, Options, stack_rule
from eks_components.policy.stack import Node, Stack, Target
from eks_components.policy.topology import clusters
from eks_components.policy.values import text

# Add-ons that run a Deployment, and so stay degraded until there is somewhere to schedule it.
_NEED_COMPUTE = {
    "adot",
    "amazon-cloudwatch-observability",
    "aws-ebs-csi-driver",
    "aws-efs-csi-driver",
    "cert-manager",
    "coredns",
    "external-dns",
    "kube-state-metrics",
    "metrics-server",
    "snapshot-controller",
}


@stack_rule()
def compute_waits_for_aws_auth(stack: Stack, _: Options) -> Iterator[Finding]:
    """Node groups and Fargate profiles wait for the aws-auth ConfigMap."""
    for cluster in clusters(stack):
        for auth in cluster.effective_aws_auth:
            for node in (compute.node for compute in cluster.compute):
                patches_afterwards = auth.type == tokens.CONFIG_MAP_PATCH and stack.waits_for(auth, node)
                if not (stack.waits_for(node, auth) or patches_afterwards):
                    harm = (
                        "its nodes cannot join at first, and lose access before they drain"
                        if node.type == tokens.AUTO_SCALING_GROUP
                        else 'EKS may write aws-auth first (`configmaps "aws-auth" already exists`)'
                    )
                    yield missing_edge(stack, node, auth, harm)


@stack_rule()
def nodes_wait_for_access_entry(stack: Stack, _: Options) -> Iterator[Finding]:
    """Compute waits for the access entry of its role, where the program makes one."""
    for cluster in clusters(stack):
        entries: dict[Target | None, list[Node]] = defaultdict(list)
        for entry in cluster.entries:
            entries[topology.role(stack, entry, "principalArn")].append(entry)
        for compute in cluster.compute:
            for entry in entries[compute.role] if compute.role else ():
                if not stack.waits_for(compute.node, entry):
                    harm = (
                        "its nodes lose access before they drain"
                        if compute.node.type == tokens.AUTO_SCALING_GROUP
                        else "EKS may make the role's entry first, and this one then fails as a duplicate"
                    )
                    yield missing_edge(stack, compute.node, entry, harm)


@stack_rule()
def cni_before_nodes(stack: Stack, _: Options) -> Iterator[Finding]:
    """Node groups wait for the vpc-cni add-on."""
    for cluster in clusters(stack):
        for cni in (addon for addon in cluster.addons if addon.get("addonName") == "vpc-cni"):
            for node in (compute.node for compute in cluster.compute):
                if node.type != tokens.FARGATE_PROFILE and not stack.waits_for(node, cni):
                    harm = "its nodes start without the CNI or its settings, and may never turn Ready"
                    yield missing_edge(stack, node, cni, harm)


@stack_rule()
def coredns_after_compute(stack: Stack, _: Options) -> Iterator[Finding]:
    """CoreDNS and other add-ons that run a Deployment wait for compute."""
    for cluster in clusters(stack):
        if not cluster.compute or cluster.is_auto_mode:
            continue
        for addon in (addon for addon in cluster.addons if addon.get("addonName") in _NEED_COMPUTE):
            if not any(stack.waits_for(addon, compute.node) for compute in cluster.compute):
                harm = "its pods may have nowhere to run, and the deploy then hangs for 20 minutes"
                yield missing_edge(stack, addon, cluster.compute[0].node, harm)


@stack_rule()
def cluster_waits_for_policies(stack: Stack, _: Options) -> Iterator[Finding]:
    """A cluster waits for the policies of its role."""
    for node in stack.of_type(tokens.CLUSTER):
        harm = "a destroy may take EKS's right to clean up, and what EKS leaves blocks deleting the VPC"
        yield from unawaited_policies(stack, node, topology.role(stack, node, "roleArn"), harm)


@stack_rule()
def nodes_wait_for_policies(stack: Stack, _: Options) -> Iterator[Finding]:
    """Node groups, Fargate profiles and Auto Mode wait for the policies of their role."""
    harm = "nodes may start without it, and leak network interfaces when they stop without it"
    for cluster in clusters(stack):
        for compute in cluster.compute:
            yield from unawaited_policies(stack, compute.node, compute.role, harm)
        if cluster.node and (arn := cluster.node.get("computeConfig", "nodeRoleArn")):
            role = topology.role(stack, cluster.node, "computeConfig", arn)
            yield from unawaited_policies(stack, cluster.node, role, harm)


@stack_rule()
def log_group_before_cluster(stack: Stack, _: Options) -> Iterator[Finding]:
    """A cluster waits for its log group, where the program makes one."""
    for group in stack.of_type(tokens.LOG_GROUP):
        name = text(group.get("name"))
        if not (name.startswith("/aws/eks/") and name.endswith("/cluster")):
            continue
        named = stack.named(tokens.CLUSTER, name.removeprefix("/aws/eks/").removesuffix("/cluster"))
        if named and not any(stack.waits_for(cluster, group) for cluster in named):
            harm = f"EKS may create {name} first, and the program then fails because it exists"
            yield missing_edge(stack, named[0], group, harm)


def unawaited_policies(stack: Stack, node: Node, role: Target | None, harm: str) -> Iterator[Finding]:
    for policy in stack.derive(topology.policies_by_role).get(role, ()):
        # A policy of the user's own may name the resource itself, and then has to follow it.
        may_follow = ":iam::aws:policy/" not in text(policy.get("policyArn"))
        if not (stack.waits_for(node, policy) or (may_follow and stack.waits_for(policy, node))):
            yield missing_edge(stack, node, policy, harm)


def missing_edge(stack: Stack, later: Node, earlier: Node, harm: str) -> Finding:
    fix = f"Add `{earlier.name}` to its depends_on"
    if stack.waits_for(earlier, later):
        fix += f", and stop `{earlier.name}` from depending on it"
    return later, f"It does not wait for {earlier}, so {harm}. {fix}."
