"""What the library would make beside the resources that the settings describe."""

from eks_components.adopt.draft import Tree
from eks_components.adopt.terraform.takeover import Takeover

_OPTIONAL = ("autoscaling.Tag/", "ec2.LaunchTemplate/", "ec2.Tag/", "vpc.SecurityGroupIngressRule/")
_QUEUE = "sqs.Queue/karpenter"


def claim_tags(takeover: Takeover, planned: dict[str, Tree]) -> None:
    """Each single tag of the plan that the state has too, with the same value."""
    in_state = {
        (tag.text("resource_id"), tag.text("key"), tag.text("value") or ""): tag
        for tag in takeover.state.of("aws_ec2_tag")
    }
    for tag in takeover.state.of("aws_autoscaling_group_tag"):
        pair = tag.block("tag")
        in_state[tag.text("autoscaling_group_name"), pair.text("key"), pair.text("value") or ""] = tag
    for place, inputs in planned.items():
        if place.startswith(("autoscaling.Tag/", "ec2.Tag/")):
            on, wanted = (
                inputs.get("resource_id") or inputs["autoscaling_group_name"],
                inputs.get("tag", inputs),
            )
            if found := in_state.get((on, wanted["key"], wanted["value"])):
                takeover.claim(place, found, f"{on},{wanted['key']}")


def omitted(unclaimed: list[str]) -> tuple[list[str], list[str]]:
    """Of the addresses that the plan has and the state lacks: those for `omit`, and those that are made."""
    omit, added = [], []
    for place in unclaimed:
        if place.startswith(_OPTIONAL) or place == _QUEUE:
            omit.append(place)
        elif not place.startswith(("cloudwatch.Event", "sqs.QueuePolicy/")):
            added.append(place)
        elif _QUEUE not in unclaimed and not place.startswith("cloudwatch.EventTarget/"):
            omit.append(place)  # A target goes with its rule, and all of these with their queue.
    return omit, added
