"""Scripts, label values and tags can be Outputs of other resources."""

import pulumi
import pulumi_aws as aws
import pytest

from eks_components import Platform, SpecError
from eks_components.testing import UNKNOWN, plan
from tests.components.support import spec, user_data

SELF = {"kind": "self_managed"}
AMI = "ami-0123456789abcdef0"


def groups(text):
    """`text(before)` is `before` and a value."""
    labels, tags = {"queue": text("")}, {"tags": {"queue": text("")}}
    return {
        "managed": {"labels": labels, "pre_script": text("echo "), **tags},
        "labelled": {"labels": labels},
        "al2023": {**SELF, "labels": labels, "pre_script": text("echo "), **tags},
        "bottlerocket": {**SELF, "os": "bottlerocket", "labels": labels},
        "windows": {**SELF, "os": "windows", "pre_script": text("echo "), "post_script": text("Write-Host ")},
        "template": {**SELF, "ami_id": AMI, "user_data_template": text("#!/bin/sh\njoin {{cluster_name}} ")},
    }


def program(as_output):
    def run():
        queue = aws.sqs.Queue("queue", name="orders")

        def text(before):
            return (
                pulumi.Output.concat(before, queue.url.apply(lambda _: "orders"))
                if as_output
                else f"{before}orders"
            )

        tags = {"queue": text("")}
        settings = spec(
            tags={"all": text("")},
            resource_tags={"most": text("")},
            network={"public_subnet_tags": tags, "private_subnet_tags": tags},
            role={"tags": tags},
            security_group={"tags": tags},
            addons={"coredns": {"tags": tags}},
            fargate_profiles={"jobs": {"selectors": [{"namespace": "jobs"}], "tags": tags}},
            node_groups=groups(text),
        )
        Platform("p", settings)

    return run


def test_an_output_deploys_what_its_value_would():
    plain, outputs = (plan(program(as_output)) for as_output in (False, True))
    assert {r.urn: r.inputs for r in outputs.resources} == {r.urn: r.inputs for r in plain.resources}
    assert "echo orders" in user_data(outputs.one("LaunchTemplate", "p-al2023"))


def one_group(settings):
    def run():
        value = aws.sqs.Queue("queue").url
        Platform("p", spec(node_groups={"a": settings(value)}))

    return run


def test_a_template_waits_for_its_script_and_is_unknown_in_a_preview_that_cannot_know_it():
    run = one_group(lambda url: {"pre_script": pulumi.Output.concat("echo ", url)})
    p = plan(run, preview=True)
    assert p.one("LaunchTemplate").inputs["userData"] == UNKNOWN
    p.assert_before(p.one("sqs.Queue"), p.one("LaunchTemplate"))


def test_an_unknown_label_that_eks_sets_in_place_does_not_seem_to_roll_the_nodes():
    p = plan(one_group(lambda url: {"labels": {"queue": url.apply(len).apply(str)}}), preview=True)
    assert p.one("eks.NodeGroup").inputs["labels"] == {"queue": UNKNOWN}
    assert "userData" not in p.one("LaunchTemplate").inputs


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            lambda url: {"labels": {"queue": url}},
            r"node_groups\.a\.labels\.queue: .* is not a value that Kubernetes",
        ),
        (
            lambda url: {"pre_script": url.apply(lambda _: "nodeadm init")},
            r"a\.pre_script: calls nodeadm init",
        ),
        (lambda url: {"pre_script": url.apply(lambda _: "x" * 20_000)}, r"a\.pre_script: .*bytes"),
        (
            lambda url: {"tags": url.apply(lambda url: {"queue": url})},
            r"a\.tags: an Output cannot be used here",
        ),
    ],
)
def test_what_would_be_refused_as_text_is_refused_as_an_output(settings, message):
    with pytest.raises(SpecError, match=message):
        plan(one_group(settings))
