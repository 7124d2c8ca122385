import os
import shutil

import pytest

from eks_components.sandbox import Sandbox
from eks_components.sandbox.environment import CHARTS_VARIABLE
from tests.cloud.account import Account
from tests.helm.site import Site


@pytest.fixture(scope="package")
def charts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("charts")
    if real := os.environ.get(CHARTS_VARIABLE):
        shutil.copytree(real, folder, dirs_exist_ok=True)
    return folder


@pytest.fixture(scope="package")
def account(charts):
    with Sandbox(charts=charts) as box:
        yield box, Account(box.cloud)
        assert "Traceback" not in box.log("cloud") + box.log("providers"), box.log("cloud")


@pytest.fixture(scope="package")
def site(account):
    box, aws = account
    cluster = aws.cluster(accessConfig={"authenticationMode": "API"})
    cluster.group(scalingConfig={"minSize": 2, "maxSize": 2, "desiredSize": 2})
    return Site(box, cluster)


@pytest.fixture
def impatient(site):
    site.box.cloud.set_patience(1)
    yield
    site.box.cloud.set_patience(20)
