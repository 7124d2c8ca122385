import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from eks_components.sandbox.cloud.client import Cluster
from eks_components.sandbox.environment import Layout

CLUSTER = Cluster("demo", "eu-west-1", "arn", "ACTIVE", "1.34", "https://127.0.0.1:1", "Y2E=", "")


def test_several_threads_can_write_one_kubeconfig(tmp_path):
    file = tmp_path / "config"
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(CLUSTER.write_kubeconfig, [file] * 200))
    assert json.loads(file.read_text())["current-context"] == "sandbox:arn"
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize("name", ["cache", "config", "newest"])
def test_a_clusters_kubeconfig_takes_the_place_of_no_other_file(name):
    layout = Layout(Path("/box"))
    variables = layout.variables({}, "eu-west-1")
    others = [variables["KUBECACHEDIR"], *variables["KUBECONFIG"].split(":")]
    others.append(str(layout.kubeconfig_of("us-east-1", name)))
    assert str(layout.kubeconfig_of("eu-west-1", name)) not in others
