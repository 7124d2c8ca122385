"""What each OS is told."""

import pytest

from eks_components.render import user_data
from eks_components.sandbox.kube import user_data as machine
from eks_components.sandbox.kube.kubelet import Kubelet, parse_taint
from eks_components.spec import NodeGroupSpec
from eks_components.spec.error import SpecError
from tests.user_data.support import (
    IPV4,
    IPV6,
    bootstrap_options,
    bottlerocket,
    node_config,
    parts,
    rendered,
    scripts,
)

EVERY_OS = ["al2023", "al2", "bottlerocket", "windows"]
SCRIPT = "#!/bin/bash\necho hi\n"
MIME = f"""MIME-Version: 1.0
Content-Type: multipart/mixed; boundary="B"

--B
Content-Type: text/cloud-config
Merge-Type: list(append)

packages: [jq]
--B
Content-Type: text/x-shellscript; charset="us-ascii"

{SCRIPT}
--B--
"""


@pytest.mark.parametrize("os", EVERY_OS)
def test_a_managed_group_gives_the_same_node_with_and_without_a_custom_image(os):
    settings = {"labels": {"tier": "web"}, "taints": [{"key": "k", "value": "v", "effect": "NO_EXECUTE"}]}
    settings |= {"max_pods": 50} if os in ("al2023", "bottlerocket") else {}
    settings |= {} if os == "bottlerocket" else {"pre_script": "echo hi"}
    merged, own = rendered(os, "managed", **settings), rendered(os, "custom-ami", **settings)
    from_eks = Kubelet(IPV4.name, IPV4.endpoint, IPV4.certificate_authority)
    from_eks.dns_ip, from_eks.labels, from_eks.taints = (
        "172.20.0.10",
        {"tier": "web"},
        [parse_taint("k=v:NoExecute")],
    )

    assert machine.read(os, own.encode()) == machine.read(os, merged.encode(), from_eks)
    if os == "windows":
        assert merged.splitlines()[1] == own.splitlines()[1] == "echo hi"
    elif os != "bottlerocket":
        assert scripts(merged) == scripts(own)[:1] == [SCRIPT.rstrip()]


@pytest.mark.parametrize("os", EVERY_OS)
def test_a_managed_group_with_nothing_to_say_has_no_user_data(os):
    assert rendered(os, "managed", labels={"sent": "through-the-api"}) is None


def test_a_launch_template_of_the_users_gets_none():
    assert (
        rendered("al2023", "managed", launch_template={"id": "lt-1", "version": 1, "has_image": True}) is None
    )


@pytest.mark.parametrize("os", ["al2023", "al2"])
def test_a_managed_groups_script_is_the_one_part_of_a_mime_document(os):
    text = rendered(os, "managed", pre_script=SCRIPT)

    assert parts(text) == [("text/x-shellscript", SCRIPT)]
    assert text.endswith("--//--\n")


@pytest.mark.parametrize("way", ["custom-ami", "self-managed"])
@pytest.mark.parametrize("cluster", [IPV4, IPV6])
def test_nodeadm_gets_all_four_facts_of_the_cluster(way, cluster):
    assert node_config(rendered("al2023", way, cluster))["cluster"] == {
        "name": "demo",
        "apiServerEndpoint": cluster.endpoint,
        "certificateAuthority": "Q0EK",
        "cidr": cluster.service_cidr,
    }


@pytest.mark.parametrize("os", ["al2023", "al2", "bottlerocket"])
def test_an_ipv6_node_gets_the_ipv6_address_of_dns(os):
    assert machine.read(os, rendered(os, cluster=IPV6).encode()).dns_ip == "fd30:1c53:5f8a::a"


def test_max_pods_reaches_each_os_in_its_own_form():
    al2 = bootstrap_options(rendered("al2", "custom-ami", max_pods=50))

    assert node_config(rendered("al2023", "managed", max_pods=50)) == {"kubelet": {"config": {"maxPods": 50}}}
    assert bottlerocket(rendered("bottlerocket", "managed", max_pods=50)) == {"kubernetes": {"max-pods": 50}}
    assert (al2["--use-max-pods"], al2["--kubelet-extra-args"]) == ("false", "--max-pods=50")
    assert machine.read("windows", rendered("windows", max_pods=50).encode()).max_pods == 50


def test_a_derived_pod_limit_gives_way_to_the_users_and_is_not_sent_where_eks_would_ignore_it():
    own = NodeGroupSpec(kubelet={"config": {"maxPods": 7}})

    assert node_config(user_data.render(own, None, 110))["kubelet"]["config"] == {"maxPods": 7}
    assert not user_data.takes_max_pods(NodeGroupSpec(os="al2"))
    assert user_data.render(NodeGroupSpec(os="al2"), None, 110) is None


@pytest.mark.parametrize("os", EVERY_OS)
def test_kubelet_gets_taints_in_its_own_spelling(os):
    taints = [
        {"key": "k", "value": "v", "effect": "NO_SCHEDULE"},
        {"key": "k", "effect": "PREFER_NO_SCHEDULE"},
    ]
    registered = machine.read(os, rendered(os, taints=taints).encode()).taints

    assert sorted(registered, key=str) == sorted(
        map(parse_taint, ["k=v:NoSchedule", "k:PreferNoSchedule"]), key=str
    )


def test_bottlerocket_settings_merge_with_ours():
    settings = {"kubernetes": {"node-labels": {"b": "2"}, "cluster-dns-ip": "169.254.20.10"}}
    merged = bottlerocket(rendered("bottlerocket", labels={"a": "1"}, bottlerocket_settings=settings))[
        "kubernetes"
    ]

    assert (merged["node-labels"], merged["cluster-dns-ip"]) == ({"a": "1", "b": "2"}, "169.254.20.10")


def test_scripts_run_before_and_after_the_bootstrap():
    before, bootstrap, after = scripts(rendered("al2", pre_script="echo before", post_script="echo after"))
    windows = rendered("windows", pre_script="<powershell>\r\nbefore\r\n</powershell>", post_script="after")

    assert (before, after) == ("#!/bin/bash\necho before", "#!/bin/bash\necho after")
    assert "bootstrap.sh demo" in bootstrap
    assert [line[:6] for line in windows.split("\n")] == [
        "<power",
        "before",
        "[strin",
        "& $EKS",
        "after",
        "</powe",
        "",
    ]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (MIME, [("text/cloud-config", "packages: [jq]"), ("text/x-shellscript", SCRIPT)]),
        (SCRIPT.replace("\n", "\r\n"), [("text/x-shellscript", SCRIPT)]),
        (f"\ufeff\n{SCRIPT}", [("text/x-shellscript", SCRIPT)]),
        ("#cloud-config\nruncmd: []", [("text/cloud-config", "#cloud-config\nruncmd: []")]),
        (
            "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig",
            [("application/node.eks.aws", "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig")],
        ),
    ],
)
def test_a_script_is_given_the_type_that_it_has_and_mime_is_flattened(script, expected):
    assert parts(rendered("al2023", "managed", pre_script=script)) == expected


def test_flattening_keeps_how_cloud_config_merges():
    assert "Merge-Type: list(append)" in rendered("al2023", pre_script=MIME)


def test_the_users_template_gets_the_facts_and_keeps_its_own_braces():
    template = (
        "{{cluster_name}} {{ endpoint }} {{certificate_authority}} {{service_cidr}} {{ v1.region }} {{x}} $A"
    )

    assert rendered("al2023", "custom-ami", user_data_template=template) == (
        f"demo {IPV4.endpoint} Q0EK 172.20.0.0/16 {{{{ v1.region }}}} {{{{x}}}} $A"
    )


@pytest.mark.parametrize(
    ("settings", "key", "words"),
    [
        ({"kind": "self_managed", "pre_script": "#" * 15_000}, "pre_script", "limit is 16,384"),
        ({"kubelet": {"config": {"a": "x" * 17_000}}}, "kubelet", "limit is 16,384"),
        ({"pre_script": MIME.replace("--B--", "")}, "pre_script", "broken"),
        ({"os": "windows", "pre_script": "echo '</PowerShell>'"}, "pre_script", "cut the user data short"),
        (
            {"os": "bottlerocket", "bottlerocket_settings": {"a": '"'}},
            "bottlerocket_settings.a",
            "double quote",
        ),
        (
            {"os": "bottlerocket", "bottlerocket_settings": {"a": [1, "b"]}},
            "bottlerocket_settings.a",
            "mixed",
        ),
        (
            {"os": "bottlerocket", "bottlerocket_settings": {"a": {"b.c": {}}}},
            "bottlerocket_settings.a.b.c",
            "quotes",
        ),
    ],
)
def test_what_ec2_or_eks_would_refuse_is_found_before_the_cluster_exists(settings, key, words):
    (problem,) = user_data.problems(NodeGroupSpec(**settings))

    assert problem.key == key
    assert words in problem.message


def test_the_size_limit_is_exact():
    room = 16_384 - len(rendered("al2023", "managed", pre_script="#!"))

    assert len(rendered("al2023", "managed", pre_script="#!" + "x" * room)) == 16_384
    with pytest.raises(SpecError, match="16,385 bytes"):
        rendered("al2023", "managed", pre_script="#!x" + "x" * room)
