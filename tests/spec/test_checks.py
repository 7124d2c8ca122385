import json
import pkgutil
from contextlib import suppress

import pytest

from eks_components.spec import ClusterSpec, NetworkSpec, NodeGroupSpec, base, checks, parse_spec
from eks_components.spec.checks import common
from eks_components.spec.error import SpecError
from eks_components.spec.versions import group_problems
from tests.spec.cases import ACCEPTED, REFUSED
from tests.spec.support import data, group, problems, spec


@pytest.mark.parametrize(("line", "key", "words"), REFUSED, ids=[case[0][:70] for case in REFUSED])
def test_a_mistake_gives_one_message_and_the_same_from_text_and_python(line, key, words):
    (from_text,) = problems(json.dumps(data(line)))
    with pytest.raises(SpecError) as from_python:
        ClusterSpec(**data(line))

    assert from_text.key == key
    assert words in from_text.message
    assert str(from_python.value) == f"{key}: {from_text.message}"


@pytest.mark.parametrize("line", ACCEPTED, ids=[line[:70] for line in ACCEPTED])
def test_what_might_work_is_accepted_and_survives_a_round_trip(line):
    accepted = spec(line)

    assert parse_spec(base.given(accepted)) == accepted
    assert base.given(parse_spec(accepted.model_dump_json())) == accepted.model_dump()


def test_the_checks_of_every_module_are_in_use():
    modules = {f"{checks.__name__}.{module.name}" for module in pkgutil.iter_modules(checks.__path__)}

    assert modules - {check.judge.__module__ for check in base.Settings.checks} == {common.__name__}


@pytest.mark.parametrize(
    "faulty", [lambda group: group.min_sise, lambda group: common.value_or(group, "min_sise", 0)]
)
@pytest.mark.parametrize("settings", [{}, {"min_size": "few"}])
def test_a_bug_in_a_check_is_raised_whatever_else_is_wrong(monkeypatch, faulty, settings):
    monkeypatch.setattr(base.Settings, "checks", [base.Check((NodeGroupSpec,), faulty)])

    with pytest.raises(AttributeError, match="min_sise"):
        NodeGroupSpec(**settings)


def test_every_check_refuses_one_of_the_cases(monkeypatch):
    silent = {check.judge for check in base.Settings.checks}

    def watched(check):
        def run(model):
            for problem in check.judge(model):
                silent.discard(check.judge)
                yield problem

        return base.Check(check.models, run)

    monkeypatch.setattr(base.Settings, "checks", [*map(watched, base.Settings.checks)])
    for line, _, _ in REFUSED:
        with suppress(SpecError):
            spec(line)

    assert {function.__name__ for function in silent} == set()


def test_field_and_cross_field_mistakes_come_together_in_the_order_of_the_file():
    text = """\
name: demo
version: "1.34"
endpoint: {private: false}
node_groups:
  batch:
    disk_gb: lots
    min_size: 5
    max_size: 3
    os: al2
    lables: {}
  web: {version: "1.35"}
irsa: true
irsa: false
"""
    found = problems(text, "prod.yaml")

    assert [(p.line, p.key) for p in found] == [
        (3, "endpoint.private"),
        (6, "node_groups.batch.disk_gb"),
        (7, "node_groups.batch.min_size"),
        (9, "node_groups.batch.os"),
        (10, "node_groups.batch.lables"),
        (11, "node_groups.web.version"),
        (13, "irsa"),
    ]
    assert str(found[2]) == (
        "prod.yaml:7: node_groups.batch.min_size: 5 is above max_size (3). Lower it or raise max_size."
    )


@pytest.mark.parametrize(
    "line",
    [
        group("kind: selfmanaged, instance_refresh: false"),
        group("min_size: 5, max_sise: 9, desired_size: 7"),
        "auth_mod: CONFIG_MAP, aws_auth: {roles: [{arn: ROLE}]}",
        "network: {vpc_id: oops, subnet_ids: [subnet-1, subnet-2]}, service_cidr: 10.0.0.0/16",
    ],
)
def test_nothing_is_judged_by_the_default_of_a_field_that_was_refused(line):
    assert len(problems(data(line))) == 1


def test_a_part_made_alone_reports_all_its_mistakes():
    with pytest.raises(SpecError) as in_group:
        NodeGroupSpec(min_size=5, max_size=3, capacity="cheap")
    with pytest.raises(SpecError) as in_network:
        NetworkSpec(vpc_id="vpc-1", subnet_ids=["subnet-1"], nat="none")

    assert {p.key for p in in_group.value.problems} == {"min_size", "capacity"}
    assert {p.key for p in in_network.value.problems} == {"subnet_ids", "nat"}


def test_a_lone_group_is_judged_against_its_cluster():
    assert group_problems(NodeGroupSpec(os="al2"), version="1.32", ip_family="ipv6") == []
    found = group_problems(NodeGroupSpec(os="windows", version="1.33"), version="1.32", ip_family="ipv6")
    assert [p.key for p in found] == ["version", "os"]


def test_no_value_in_any_place_gives_anything_but_a_spec_error():
    rich = spec(
        "auto_mode: true, karpenter: true, addons: [coredns], node_group_defaults: {tags: {a: b}}, "
        "node_security_group: {rules: {r: {port: 1, security_group: self}}}, "
        "hybrid_nodes: {node_cidrs: [10.9.0.0/16]}, fargate_profiles: {f: {selectors: [{namespace: a}]}}, "
        "access_entries: {e: {principal: ROLE, policies: [View]}}, "
        "workload_identities: {w: {namespace: w, service_account: b}}, "
        + group("taints: [{key: k, effect: NoExecute}], volumes: {sdf: {size_gb: 1}}")
    )
    refused = 0
    for path, section in base.sections(rich):
        for name in type(section).model_fields:
            for junk in (1.5, "?", [[], None], {1: {None: b""}}):
                changed = holder = base.given(rich)
                for part in path:
                    holder = holder[part] if isinstance(part, int) else holder.setdefault(part, {})
                holder[name] = junk
                try:
                    parse_spec(changed)
                except SpecError:
                    refused += 1
    assert refused > 900
