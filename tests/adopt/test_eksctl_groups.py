"""The node settings of eksctl that have typed settings of their own."""

import pytest

from eks_components.errors import InputError
from eks_components.testing import plan_spec
from tests.adopt.test_eksctl import OWN_VPC

OUTPOST = "outpostARN: 'arn:aws:outposts:eu-west-1:111122223333:outpost/op-1'"


def test_repair_limits_and_enclaves_need_no_overrides(converted):
    spec, _ = converted("""
nodeGroups: [{name: a, instanceType: m5.xlarge, enclaveEnabled: true}]
managedNodeGroups:
  - name: b
    nodeRepairConfig:
      enabled: true
      maxParallelNodesRepairedCount: 2
      nodeRepairConfigOverrides:
        - {nodeMonitoringCondition: A, nodeUnhealthyReason: B,
           minRepairWaitTimeMins: 5, repairAction: NoAction}
        - {nodeMonitoringCondition: A, nodeUnhealthyReason: C,
           minRepairWaitTimeMins: 5, repairAction: Restart}
""")
    repair = spec.node_groups["b"].repair
    assert (spec.node_groups["a"].enclaves, spec.overrides) == (True, {})
    assert (repair.max_parallel, [rule.action for rule in repair.rules]) == (2, ["no_action", "reboot"])


def test_a_selector_becomes_requirements(converted):
    spec, _ = converted("nodeGroups: [{name: a, instanceSelector: {vCPUs: 4, memory: 16GiB, gpus: 1}}]")
    wanted = spec.node_groups["a"].instance_requirements
    assert (wanted.vcpus.min, wanted.vcpus.max, wanted.memory_mib.max) == (4, 4, 16384)
    assert (wanted.accelerators.min, wanted.accelerator_manufacturers) == (1, ["nvidia"])
    assert plan_spec(spec).one("autoscaling.Group")


def test_local_zones_get_subnets(converted):
    spec, _ = converted("""
localZones: [eu-west-1-ham-1a]
nodeGroups:
  - {name: a, localZones: [eu-west-1-ham-1a], privateNetworking: true, volumeType: gp3}
  - {name: b, localZones: [eu-west-1-ham-1a]}
""")
    places = [spec.network.edge_subnets[group.edge_subnets[0]] for group in spec.node_groups.values()]
    assert [(each.zone, each.public) for each in places] == [("eu-west-1-ham-1a", on) for on in (False, True)]
    assert [group.disk.type for group in spec.node_groups.values()] == ["gp3", "gp2"]


def test_an_outpost_needs_its_subnets_named(converted):
    spec, _ = converted(f"{OWN_VPC}nodeGroups: [{{name: a, {OUTPOST}, subnets: [subnet-9]}}]")
    assert (spec.node_groups["a"].subnet_ids, spec.node_groups["a"].disk.type) == (["subnet-9"], "gp2")
    with pytest.raises(InputError, match="edge_subnets"):
        converted(f"nodeGroups: [{{name: a, {OUTPOST}}}]")
