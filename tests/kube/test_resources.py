import pytest

from eks_components.sandbox.kube import resources, user_data
from eks_components.sandbox.kube.kubelet import BootFailure, Kubelet
from eks_components.sandbox.kube.quantities import quantity
from tests.kube.support import machine
from tests.kube.test_boot import BOOTSTRAP, NODE_CONFIG, TOML


@pytest.mark.parametrize(
    ("text", "amount"),
    [("250m", 0.25), (2, 2), ("1.5Gi", 1.5 * 2**30), ("1G", 1e9), ("1e3", 1000), ("1E", 1e18)],
)
def test_a_quantity_is_read_in_its_base_unit(text, amount):
    assert quantity(text) == amount


@pytest.mark.parametrize(("vcpus", "cpu"), [(1, "940m"), (2, "1930m"), (4, "3920m"), (16, "15890m")])
def test_a_node_keeps_a_falling_share_of_its_cpus(vcpus, cpu):
    assert resources.allocatable(machine(vcpus=vcpus), 29, Kubelet())["cpu"] == cpu


@pytest.mark.parametrize(
    ("os", "text"),
    [
        (
            "al2023",
            NODE_CONFIG.replace("maxPods: 50", "kubeReserved: {cpu: 300m}, systemReserved: {cpu: 200m}"),
        ),
        ("al2", BOOTSTRAP.replace("--max-pods 50", "--kube-reserved=cpu=300m --system-reserved cpu=200m")),
        ("bottlerocket", TOML + 'kube-reserved = {cpu = "300m"}\nsystem-reserved = {cpu = "200m"}\n'),
    ],
)
def test_user_data_changes_what_is_reserved(os, text):
    offered = resources.allocatable(machine(), 29, user_data.read(os, text.encode()))
    assert (offered["cpu"], offered["memory"]) == ("1500m", "6903Mi")
    with pytest.raises(BootFailure, match="cannot reserve 'much' of cpu"):
        user_data.read(os, text.replace("300m", "much").encode())


def test_a_pod_asks_for_its_containers_and_sidecars_or_for_its_largest_init_container():
    def asking(cpu, memory, **more):
        return {"resources": {"requests": {"cpu": cpu, "memory": memory}}, **more}

    first = [asking("1", "1", restartPolicy="Always"), asking("2", "9")]
    pod = {"spec": {"containers": [asking("1", "1"), asking("1", "1"), {}], "initContainers": first}}
    assert resources.requests_of(pod) == {"cpu": 3, "memory": 9}
