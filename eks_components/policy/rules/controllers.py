"""Rules on Helm releases, and on the objects that make controllers start nodes, balancers and volumes."""

import re
from collections.abc import Iterator

from eks_components.facts import tokens
from eks_components.facts.wire import UNKNOWN
from eks_components.policy import topology
from eks_components.policy.rule import Finding, Options, resource_rule, stack_rule
from eks_components.policy.rules.order import missing_edge, unawaited_policies
from eks_components.policy.stack import Node, Stack
from eks_components.policy.values import blocks, dig, is_off, text

_EBS = ("ebs.csi.aws.com", "ebs.csi.eks.amazonaws.com", "kubernetes.io/aws-ebs")


def _releases(stack: Stack, chart: str) -> list[Node]:
    """By the end of the chart's name, address or path, less the version of an archive."""
    pattern = rf"(.*/)?{re.escape(chart)}(-v?\d[^/]*\.tgz)?/?"
    return [
        each for each in stack.of_type(tokens.HELM_RELEASE) if re.fullmatch(pattern, text(each.get("chart")))
    ]


def _beside(stack: Stack, release: Node, *types: str) -> list[Node]:
    """The resources of these types that are known to be in the release's cluster."""
    cluster = topology.cluster_of_object(stack, release)
    return [
        node
        for node in stack.of_type(*types)
        if node is not release
        and (
            node.provider == release.provider
            or (cluster and topology.cluster_of_object(stack, node) is cluster)
        )
    ]


@stack_rule("advisory")
def services_wait_for_load_balancer_controller(stack: Stack, _: Options) -> Iterator[Finding]:
    """What gets a balancer waits for the load balancer controller, and no Service is made while it starts."""
    for controller in _releases(stack, "aws-load-balancer-controller"):
        for node in _beside(stack, controller, tokens.INGRESS, tokens.SERVICE, tokens.HELM_RELEASE):
            if stack.waits_for(node, controller):
                continue
            if node.get("spec", "type") == "LoadBalancer" or node.get("spec", "ingressClassName") == "alb":
                harm = "a destroy may remove the controller first, and its balancer then blocks the VPC"
                yield missing_edge(stack, node, controller, harm)
            elif node.type != tokens.INGRESS and not stack.waits_for(controller, node):
                harm = "the controller's webhook may refuse a Service while its pods start"
                yield missing_edge(stack, node, controller, harm)


@stack_rule("advisory")
def node_pools_wait_for_karpenter(stack: Stack, _: Options) -> Iterator[Finding]:
    """A NodePool waits for its EC2NodeClass, and that class for Karpenter."""
    harm = "a destroy may remove that first, and the nodes that it would have ended then block the VPC"
    for karpenter in _releases(stack, "karpenter"):
        classes = _beside(stack, karpenter, tokens.EC2_NODE_CLASS)
        yield from (
            missing_edge(stack, each, karpenter, harm)
            for each in classes
            if not stack.waits_for(each, karpenter)
        )
        for pool in _beside(stack, karpenter, tokens.NODE_POOL):
            name = text(pool.get("spec", "template", "spec", "nodeClassRef", "name"))
            for own in (each for each in classes if name and each.get("metadata", "name") == name):
                if not stack.waits_for(pool, own):
                    yield missing_edge(stack, pool, own, harm)


@stack_rule("advisory")
def releases_wait_for_their_role(stack: Stack, _: Options) -> Iterator[Finding]:
    """A Helm release waits for its service account's Pod Identity association, and the role's policies."""
    for release in stack.of_type(tokens.HELM_RELEASE):
        values, cluster = release.get("values"), topology.cluster_of_object(stack, release)
        named = (dig(values, "serviceAccount", "name"), dig(values, "rbac", "serviceAccount", "name"))
        account = (text(release.get("namespace")), text(next(filter(None, named), release.get("name"))))
        for association in stack.of_type(tokens.POD_IDENTITY) if all(account) else ():
            if (association.get("namespace"), association.get("serviceAccount")) != account:
                continue
            if cluster and stack.target(association, "clusterName", tokens.CLUSTER) is not cluster:
                continue
            if not stack.waits_for(release, association):
                harm = "its pods may start first, and then have no role until they are restarted"
                yield missing_edge(stack, release, association, harm)
            else:
                harm = "a destroy may take its rights before it has removed what it made"
                yield from unawaited_policies(
                    stack, release, topology.role(stack, association, "roleArn"), harm
                )


@resource_rule(tokens.HELM_RELEASE, level="advisory")
def pinned_chart_version(release: Node, _: Options) -> Iterator[str]:
    """A chart from a repository has an exact version."""
    version = release.get("version")
    is_remote = release.get("repositoryOpts", "repo") or text(release.get("chart")).startswith("oci://")
    if is_remote and version != UNKNOWN and not re.fullmatch(r"v?\d+\.\d+\.\d+([-+]\S+)?", text(version)):
        yield "It names no exact version of its chart, so any update may install another. Set its `version`."


@resource_rule(tokens.EC2_NODE_CLASS, level="advisory")
def pinned_node_image(node_class: Node, _: Options) -> Iterator[str]:
    """An EC2NodeClass does not follow the latest image."""
    for term in blocks(node_class.get("spec", "amiSelectorTerms")):
        if (alias := text(term.get("alias"))).endswith("@latest"):
            yield f"With `{alias}` each new image replaces its nodes, with no deploy. Name a release."


@resource_rule(tokens.EC2_NODE_CLASS, level="advisory")
def node_class_hardened(node_class: Node, _: Options) -> Iterator[str]:
    """An EC2NodeClass requires IMDSv2, and encrypts the disks that it maps."""
    if node_class.get("spec", "metadataOptions", "httpTokens") == "optional":
        yield "It allows IMDSv1, through which a forged request can read the node's role. Require tokens."
    for disk in blocks(node_class.get("spec", "blockDeviceMappings")):
        if is_off(dig(disk, "ebs", "encrypted")):
            yield f"Its disk {text(disk.get('deviceName'))} is not encrypted. Set `ebs.encrypted`."


@resource_rule(tokens.STORAGE_CLASS, level="advisory")
def volumes_encrypted(storage_class: Node, _: Options) -> Iterator[str]:
    """A storage class of EBS volumes encrypts them."""
    if storage_class.get("provisioner") in _EBS and is_off(storage_class.get("parameters", "encrypted")):
        yield 'Its volumes are not encrypted. Add `encrypted: "true"` to its parameters.'
