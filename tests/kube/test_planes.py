"""The programs of a control plane, before any cluster has them."""

import os
from contextlib import closing

import pytest

from eks_components.sandbox import tools
from eks_components.sandbox.kube import Planes

pytestmark = pytest.mark.sandbox

EXPECTED, OTHER = "172.20.0.0/16", "10.100.0.0/16"


@pytest.fixture
def planes(tmp_path):
    with closing(Planes(tmp_path, tools.install().bin_dir)) as planes:
        yield planes


def test_a_server_that_started_ahead_goes_to_one_cluster_of_its_own_range(planes):
    planes.start_ahead(EXPECTED)
    asked = [OTHER, EXPECTED, EXPECTED]
    taken = list(map(planes.take, asked))
    for plane, service_cidr in zip(taken, asked, strict=True):
        assert f"--service-cluster-ip-range={service_cidr}" in plane.server.process.args
        plane.close()
    assert [plane.directory.name for plane in taken] == ["cluster-2", "cluster-1", "cluster-3"]


def test_the_programs_take_turns_and_their_starter_does_not(planes):
    own = os.sched_getscheduler(0)
    with closing(planes.take(EXPECTED)) as plane:
        policies = {os.sched_getscheduler(each.pid) for each in (plane.server.process, plane.programs.etcd)}
    assert (policies, os.sched_getscheduler(0)) == ({os.SCHED_BATCH}, own)
