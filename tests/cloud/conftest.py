import subprocess
import sys

import pytest

from eks_components.sandbox import tools
from eks_components.sandbox.cloud.client import CloudClient
from tests.cloud.account import Account


@pytest.fixture(scope="package")
def cloud_process(tmp_path_factory):
    """The cloud alone, with no engine or provider."""
    directory = tmp_path_factory.mktemp("cloud")
    argv = ["-m", "eks_components.sandbox.cloud", "--dir", directory, "--bin", tools.install().bin_dir]
    with subprocess.Popen([sys.executable, *argv], stdout=subprocess.PIPE, text=True) as process:
        try:
            client = CloudClient(process.stdout.readline().strip())
            client.set_patience(0.2)
            yield client
        finally:
            process.terminate()


@pytest.fixture
def cloud(cloud_process):
    cloud_process.begin_step()
    yield cloud_process
    cloud_process.clear_faults()


@pytest.fixture(scope="package")
def shared_account(cloud_process):
    return Account(cloud_process)


@pytest.fixture
def aws(shared_account, cloud):
    return shared_account


@pytest.fixture(scope="package")
def shared_cluster(shared_account):
    cluster = shared_account.cluster(accessConfig={"authenticationMode": "API_AND_CONFIG_MAP"})
    yield cluster
    cluster.delete()


@pytest.fixture
def cluster(shared_cluster, cloud):
    """A running cluster with no compute. Starting one for each test would be slow."""
    yield shared_cluster
    cloud.clear_faults()
    shared_cluster.empty()
