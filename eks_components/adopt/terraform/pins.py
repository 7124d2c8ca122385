"""Plan the drafted spec offline, and pin each argument in which it differs from the state.

A difference is settled in one of three ways. What a setting feeds goes to `keep`, so that a later
edit of that setting is refused and not ignored. What no setting reaches goes to `overrides`. What
the library only adds is ignored by the import, and is added once `imports` is deleted. Each is reported.
"""

from eks_components.adopt.draft import Tree, compact
from eks_components.adopt.terraform.arguments import from_plan
from eks_components.adopt.terraform.comparison import Comparison
from eks_components.adopt.terraform.extras import claim_tags, omitted
from eks_components.adopt.terraform.findings import Fate, Finding
from eks_components.adopt.terraform.state import Resource
from eks_components.adopt.terraform.takeover import Takeover
from eks_components.components.platform.addresses import address
from eks_components.errors import InputError
from eks_components.spec import ClusterSpec
from eks_components.testing import Resource as Planned
from eks_components.testing import plan_spec

PLATFORM = "cluster"  # The name that `plan_spec` gives it.
# In place of the cluster's VPC, which the state may not hold: no service range can overlap it.
_ANY_VPC: Tree = {"cidrBlock": "198.18.0.0/16", "cidrBlockAssociations": []}


def pin(takeover: Takeover, spec: ClusterSpec) -> tuple[Tree, list[Finding]]:
    """The sections `overrides`, `keep`, `omit` and `imports`, and every difference that was found."""
    planned = _plan(takeover, spec)
    if missing := [place for place in takeover.claims if place not in planned]:
        raise InputError(
            f"{takeover.state.source}: the spec has no place for {', '.join(missing)}. "
            "Take those out of a copy of the state with `terraform state rm -state=COPY`, and adopt the copy."
        )
    claim_tags(takeover, planned)
    pins = {place: Comparison(place, claim, planned[place]) for place, claim in takeover.claims.items()}
    for place, claim in takeover.claims.items():
        if claim.resource:
            takeover.uncopied += [f"{name} of {claim.resource.address}" for name in pins[place].uncopied]
    omit, added = omitted(sorted(planned.keys() - takeover.claims.keys() - set(takeover.omit)))
    sections = compact(
        overrides={place: found.overrides for place, found in pins.items() if found.overrides},
        keep={place: found.keep for place, found in pins.items() if found.keep},
        omit=sorted([*omit, *takeover.omit, *(tag for found in pins.values() for tag in found.omit)]),
        imports={
            place: {"id": claim.id, "ignore": pins[place].ignore} if pins[place].ignore else claim.id
            for place, claim in takeover.claims.items()
        },
    )
    findings = [finding for found in pins.values() for finding in found.findings]
    return sections, [*(Finding(Fate.ADDED, place) for place in added), *findings]


def _plan(takeover: Takeover, spec: ClusterSpec) -> dict[str, Tree]:
    """The inputs at each address, when every claimed resource answers with its real ids."""

    def outputs(planned: Planned) -> Tree | None:
        claim = takeover.claims.get(address(planned.type, planned.name, PLATFORM))
        return _outputs(claim.resource) if claim and claim.resource else None

    plan = plan_spec(
        spec,
        region=takeover.region,
        account=takeover.account,
        outputs={f"aws.{place.partition('/')[0]}": outputs for place in takeover.claims},
        lookups={"ec2.getVpc": _ANY_VPC},
    )
    ours = [resource for resource in plan.resources if resource.type.startswith("aws:")]
    inputs = {address(r.type, r.name, PLATFORM): from_plan(r.inputs) for r in ours}
    return dict(sorted(inputs.items()))  # Resources register in no fixed order.


def _outputs(resource: Resource) -> Tree:
    outputs = compact(id=resource.text("id"), arn=resource.text("arn"), name=resource.text("name"))
    if resource.type == "aws_sqs_queue":
        outputs["url"] = resource.id
    if resource.type == "aws_launch_template":
        outputs["latestVersion"] = resource.number("latest_version")
    if resource.type == "aws_eks_node_group" and (
        group := resource.block("resources").block("autoscaling_groups")
    ):
        outputs["resources"] = [{"autoscalingGroups": [{"name": group.required("name")}]}]
    if resource.type == "aws_eks_cluster":
        primary = resource.block("vpc_config").text("cluster_security_group_id")
        outputs["vpcConfig"] = compact(clusterSecurityGroupId=primary)
        if issuer := resource.block("identity").block("oidc").text("issuer"):
            outputs["identities"] = [{"oidcs": [{"issuer": issuer}]}]
    return outputs
