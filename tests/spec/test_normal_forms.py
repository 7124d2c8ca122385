import pytest

from eks_components.spec import ClusterSpec, ControlPlaneSpec, NodeGroupSpec, parse_spec
from tests.spec.support import ROLE, data, problems, spec


@pytest.mark.parametrize(
    ("stated", "sizes"),
    [
        ({}, (1, 2, 3)),
        ({"min_size": 5}, (5, 5, 5)),
        ({"min_size": 0}, (0, 2, 3)),
        ({"max_size": 1}, (1, 1, 1)),
        ({"desired_size": 8}, (1, 8, 8)),
        ({"desired_size": 0}, (0, 0, 3)),
        ({"min_size": 4, "max_size": 9}, (4, 4, 9)),
    ],
)
def test_sizes_that_are_not_stated_give_way(stated, sizes):
    group = NodeGroupSpec(**stated)

    assert (group.min_size, group.desired_size, group.max_size) == sizes
    assert group.model_fields_set == stated.keys()


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("auto_mode: yes, karpenter: true", "auto_mode: {}, karpenter: {}"),
        ("auto_mode: false, karpenter: off, node_security_group: false", ""),
        ("encryption: false", "encryption: {enabled: false}"),
        ("security_group: false, node_security_group: true", "security_group: null, node_security_group: {}"),
        ("addons: {coredns: false, vpc-cni: true}", "addons: {coredns: {enabled: false}, vpc-cni: {}}"),
        ("addons: [vpc-cni]", "addons: {vpc-cni: {}}"),
        ("imports: {eks.Cluster: demo}", "imports: {eks.Cluster: {id: demo}}"),
        ("node_groups: {a: }, tags: ", "node_groups: {a: {}}"),
        ("ip_family: IPv6, auth_mode: config-map", "ip_family: ipv6, auth_mode: CONFIG_MAP"),
        (
            "node_groups: {a: {taints: [{key: k, effect: PREFER_NO_SCHEDULE}], capacity: ON_DEMAND}}",
            "node_groups: {a: {taints: [{key: k, effect: PreferNoSchedule}]}}",
        ),
    ],
)
def test_a_short_form_means_its_long_form(short, long):
    assert parse_spec(f"{{name: demo, version: 1.34, {short}}}").model_dump() == spec(long).model_dump()


def test_defaults_merge_by_key_and_a_groups_own_win():
    a, b = spec(
        "node_group_defaults: {labels: {x: '1', y: '1'}, instance_types: [m5.large], ssh_key: k}, "
        "node_groups: {a: {labels: {x: '2', y: null}, instance_types: [c5.large], ssh_key: null}, b: }"
    ).node_groups.values()

    assert (a.labels, a.instance_types, a.ssh_key) == ({"x": "2"}, ["c5.large"], None)
    assert (b.labels, b.instance_types, b.ssh_key) == ({"x": "1", "y": "1"}, ["m5.large"], "k")


def test_defaults_reach_groups_made_in_python():
    cluster = ClusterSpec(
        name="demo",
        version="1.34",
        node_group_defaults=NodeGroupSpec(capacity="spot", max_size=9),
        node_groups={"a": NodeGroupSpec(min_size=4)},
    )
    group = cluster.node_groups["a"]

    assert (group.capacity, group.min_size, group.max_size) == ("spot", 4, 9)


def test_a_groups_own_way_of_saying_a_thing_displaces_the_defaults_other_way():
    a = spec(
        "node_group_defaults: {max_unavailable_percent: 50, disk_gb: 30, role: {path: /x/}}, "
        "node_groups: {a: {max_unavailable: 2, disk: {size_gb: 40}, role_arn: ROLE}}"
    ).node_groups["a"]

    assert (a.max_unavailable_percent, a.disk_gb, a.role.path, a.role_arn) == (None, None, "/", ROLE)


def test_a_default_skips_the_groups_that_it_does_not_suit():
    groups = spec(
        "node_group_defaults: {node_repair: true, pre_script: ls, kubelet: {args: [--v=2]}}, "
        "node_groups: {a: {os: bottlerocket}, b: {kind: self_managed}}"
    ).node_groups

    assert [(g.node_repair, g.pre_script, g.kubelet.args) for g in groups.values()] == [
        (True, None, []),
        (False, "ls", ["--v=2"]),
    ]


@pytest.mark.parametrize(
    ("defaults", "key", "words"),
    [
        ("instance_refresh: false", "instance_refresh", "no effect on a managed group"),
        ("labels: {k8s.io/x: z}", "labels.k8s.io/x", "Inherited by a, b."),
        ("disk_gb: lots", "disk_gb", "whole number"),
        ("dsik_gb: 50", "dsik_gb", "Did you mean"),
        ("taints: [{key: k}]", "taints[0].effect", "is missing"),
    ],
)
def test_a_mistake_in_the_defaults_is_reported_once_where_it_was_written(defaults, key, words):
    (problem,) = problems(data(f"node_group_defaults: {{{defaults}}}, node_groups: {{a: , b: }}"))

    assert problem.key == f"node_group_defaults.{key}"
    assert words in problem.message


def test_defaults_are_checked_even_with_no_group():
    assert [p.key for p in problems(data("node_group_defaults: {os: dos}"))] == ["node_group_defaults.os"]


def test_the_callers_data_is_not_changed():
    line = "node_group_defaults: {labels: {x: a}, disk_gb: 30}, node_groups: {a: {labels: {y: b}}}"
    mapping = data(line)
    parse_spec(mapping)

    assert mapping == data(line)


def test_the_control_plane_part_keeps_which_fields_were_set():
    part = spec("irsa: true, node_groups: {a: }").control_plane()

    assert part == ControlPlaneSpec(name="demo", version="1.34", irsa=True)
    assert part.model_fields_set == {"name", "version", "irsa"}
