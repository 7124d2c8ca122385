"""A rehearsal's invariants that depend on the spec. Each loss is a finding unless an edit asks for it."""

from contextlib import contextmanager

import pytest

from eks_components import parse_spec
from eks_components.rehearsal.judge import Judge
from eks_components.rehearsal.snapshot import Snapshot
from eks_components.sandbox import Result
from tests.cloud.account import ADMIN_POLICY, encoded, unique
from tests.support.specs import edited

pytestmark = pytest.mark.sandbox

BASE = {"name_prefix": "a", "version": "1.34", "auth_mode": "API_AND_CONFIG_MAP"}
AUDIT = {"clusterLogging": [{"types": ["audit"], "enabled": True}]}
VIEW_POLICY = ADMIN_POLICY.replace("ClusterAdmin", "View")


class Step:
    """What calls to the cloud did, to be judged as the work of any edit."""

    def __init__(self, cloud):
        self.cloud, self.moments = cloud, []

    def note(self, resources=()):
        """A group's key is the first word of its name."""
        groups = [
            {
                "urn": f"urn:pulumi:a::b::aws:autoscaling/group:Group::{name.partition('-')[0]}",
                "type": "aws:autoscaling/group:Group",
                "outputs": {"name": name},
            }
            for name in {node.group for node in self.cloud.nodes()}
        ]
        self.moments.append(Judge(self.cloud).moment(Snapshot([*groups, *resources], self.cloud.nodes())))

    def found(self, old=None, new=None, returncode=0):
        """With no `old` there is no spec. `new` holds the edits."""
        judge, (start, end) = Judge(self.cloud), self.moments
        specs = [None if old is None else parse_spec(edited(edited(BASE, old), e)) for e in ({}, new or {})]
        judge.step(start, start, specs[0], Result(("up",), 0, "", ""))
        found = judge.step(start, end, specs[1], Result(("up",), returncode, "", ""))
        return {violation.invariant: violation.message for violation in found}


@pytest.fixture
def step(cloud):
    @contextmanager
    def around(resources=()):
        made = Step(cloud)
        made.note()
        yield made
        made.note(resources)

    return around


@pytest.fixture(scope="module")
def own(shared_account):
    """A cluster for the changes that cannot be undone."""
    cluster = shared_account.cluster(accessConfig={"authenticationMode": "API_AND_CONFIG_MAP"}, logging=AUDIT)
    yield cluster
    cluster.delete()


def sized(size):
    return {"minSize": 0, "desiredSize": size, "maxSize": 5}


def test_logs_may_be_shortened_only_to_a_stated_period(aws, own, step):
    group = {"logGroupName": f"/aws/eks/{own.name}/cluster"}
    aws.logs.delete_retention_policy(**group)
    with step() as cut:
        aws.logs.put_retention_policy(**group, retentionInDays=90)
    assert "were kept for ever, and are now cut to 90 days" in cut.found({})["logs"]
    assert "logs" in cut.found({"logs": {"retention_days": 0}}, {"logs": None})
    assert cut.found({}, {"logs": {"retention_days": 90}}) == {}
    with step() as longer:
        aws.logs.put_retention_policy(**group, retentionInDays=365)
    assert longer.found({}) == {}


def test_deleted_logs_are_found_though_eks_makes_the_group_again(aws, own, step):
    with step() as deleted:
        aws.logs.delete_log_group(logGroupName=f"/aws/eks/{own.name}/cluster")
    assert "were deleted" in deleted.found({}, {"logs": {"manage_group": False}})["logs"]
    assert "logs" in deleted.found()


def test_dns_may_go_only_when_it_is_turned_off(own, step):
    own.create_addon(addonName="coredns", resolveConflicts="OVERWRITE")
    with step() as removed:
        own.delete_addon(addonName="coredns")
    assert "CoreDNS was removed" in removed.found({"node_groups": {"a": {}}}, {"node_groups": None})["dns"]
    assert removed.found({}, {"addons": {"coredns": False}}) == {}


def test_dns_needs_a_node_that_takes_it_unless_no_node_is_left(cluster, step):
    taints = [{"key": "gpu", "effect": "NO_SCHEDULE"}]
    plain, tainted = (cluster.group(**more)["nodegroupName"] for more in ({}, {"taints": taints}))
    with step() as one_left:
        cluster.delete_nodegroup(nodegroupName=plain)
    assert "can run on none of the nodes" in one_left.found({})["dns"]
    with step() as none_left:
        cluster.delete_nodegroup(nodegroupName=tainted)
    assert none_left.found({}) == {}


def test_a_group_may_shrink_only_by_an_edit_of_its_sizes(cluster, step):
    old = cluster.group(unique("web"), scalingConfig=sized(4))["nodegroupName"]
    with step() as replaced:
        new = cluster.group(unique("web"), scalingConfig=sized(2))["nodegroupName"]
        cluster.delete_nodegroup(nodegroupName=old)
    two, four = ({"node_groups": {"web": {"desired_size": size, "max_size": 5}}} for size in (2, 4))
    assert "Group web went from 4 nodes to 2" in replaced.found(two)["capacity"]
    assert replaced.found(four, two) == {}
    with step() as bounded:
        cluster.configure_group(new, scalingConfig={"desiredSize": 1, "maxSize": 1})
    assert bounded.found({"node_groups": {"web": {}}}, {"node_groups": {"web": {"max_size": 1}}}) == {}


def test_a_new_key_does_not_hide_that_a_grown_group_shrinks(cluster, step):
    old = cluster.group(unique("blue"), scalingConfig=sized(4))["nodegroupName"]
    with step() as renamed:
        cluster.group(unique("green"), scalingConfig=sized(2))
        cluster.delete_nodegroup(nodegroupName=old)
    blue = {"node_groups": {"blue": {"max_size": 5}}}
    green = {"node_groups": {"blue": None, "green": {"max_size": 5}}}
    assert "The 4 nodes of blue went, with 2 Ready in the new green" in renamed.found(blue, green)["capacity"]
    assert renamed.found(blue, {"node_groups": {"blue": None, "green": {"desired_size": 2}}}) == {}
    assert renamed.found({"node_groups": {"blue": {"desired_size": 4}}}, green) == {}


def test_a_group_may_be_removed_but_not_for_a_successor_that_failed(cluster, step):
    old = cluster.group(unique("blue"))["nodegroupName"]
    with step() as removed:
        cluster.delete_nodegroup(nodegroupName=old)
    blue = {"node_groups": {"blue": {}}}
    assert removed.found(blue, {"node_groups": None}) == {}
    assert "capacity" in removed.found(blue, {"node_groups": {"blue": None, "green": {}}}, returncode=1)


def test_new_nodes_that_never_join_are_found(aws, cluster, step):
    with step() as made:
        cluster.self_managed(aws.role(), user_data=encoded("#!/bin/sh"))
    assert "2 new nodes of group asg did not join" in made.found({"node_groups": {"asg": {}}})["nodes-join"]


def test_people_lose_access_only_by_an_edit_that_names_them(aws, cluster, step):
    who = aws.role()
    cluster.create_access_entry(principalArn=who)
    cluster.associate_access_policy(principalArn=who, policyArn=ADMIN_POLICY, accessScope={"type": "cluster"})
    spec = {"access_entries": {"ops": {"principal": who, "policies": ["ClusterAdmin"]}}}
    with step() as demoted:
        cluster.disassociate_access_policy(principalArn=who, policyArn=ADMIN_POLICY)
    assert f"{who} lost admin access" in demoted.found(spec)["access"]
    assert demoted.found(spec, {"access_entries": {"ops": {"policies": []}}}) == {}
    with step() as removed:
        cluster.delete_access_entry(principalArn=who)
    assert f"{who} lost access" in removed.found(spec)["access"]
    assert removed.found(spec, {"access_entries": None}) == {}


def test_a_policy_with_namespaces_may_not_cover_the_cluster(aws, cluster, step):
    who = aws.role()
    with step() as granted:
        cluster.create_access_entry(principalArn=who)
        cluster.associate_access_policy(
            principalArn=who, policyArn=VIEW_POLICY, accessScope={"type": "cluster"}
        )
    scoped = {
        "access_entries": {"a": {"principal": who, "policies": [{"name": "View", "namespaces": ["a"]}]}}
    }
    assert "got the policy View on all of cluster" in granted.found({}, scoped)["access"]
    assert granted.found({}, {"access_entries": {"a": {"principal": who, "policies": ["View"]}}}) == {}


def test_the_move_to_api_may_not_end_a_row_that_has_no_entry(aws, own, step):
    who = aws.role()
    own.delete_nodegroup(nodegroupName=own.group()["nodegroupName"])  # This makes aws-auth.
    own.map_roles(f"- {{rolearn: '{who}', username: dev}}")
    with step() as moved:
        own.configure(accessConfig={"authenticationMode": "API"})
    edit = {"auth_mode": "API", "aws_auth": None}
    assert f"{who} lost access" in moved.found({"aws_auth": {"roles": [{"arn": who}]}}, edit)["access"]
    assert "access" in moved.found({}, edit)  # The row is someone else's.


def test_an_endpoint_opens_only_as_far_as_the_spec_says(own, step):
    office = "203.0.113.0/24"
    own.configure(resourcesVpcConfig={"publicAccessCidrs": [office]})
    with step() as opened:
        own.configure(resourcesVpcConfig={"publicAccessCidrs": ["0.0.0.0/0"]})
    limited = {"endpoint": {"public": True, "public_cidrs": [office]}}
    assert "was opened to 0.0.0.0/0" in opened.found(limited)["endpoint"]
    assert "endpoint" in opened.found({})
    assert "endpoint" in opened.found()
    assert opened.found(limited, {"endpoint": {"public_cidrs": ["0.0.0.0/0"]}}) == {}


def test_a_rollback_has_to_be_allowed(own, step):
    own.upgrade("1.35")
    with step() as back:
        own.upgrade("1.34")
    assert "went back from 1.35 to 1.34" in back.found({})["version"]
    assert back.found({}, {"allow_rollback": True}) == {}


def test_a_cluster_goes_only_when_its_generation_rises(aws, step):
    old = aws.cluster()
    with step() as deleted:
        old.delete()
    assert f"Cluster {old.name} was deleted" in deleted.found({})["cluster"]
    assert "cluster" in deleted.found({"generation": 2}, {"generation": None})
    assert deleted.found({}, {"generation": 2}) == {}


def test_a_success_is_false_if_the_cloud_is_not_as_the_state_says(aws, cluster, step):
    role = aws.role(policies=[]).rpartition("/")[2]
    link = {"role": role, "policyArn": "arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy"}
    closed = {"vpcConfig": {"endpointPublicAccess": False}}
    for type_, inputs, outputs, text in (
        ("aws:iam/rolePolicyAttachment:RolePolicyAttachment", link, link, "is not in the cloud"),
        ("aws:eks/cluster:Cluster", closed, cluster.describe(), "endpoint_public_access true in the cloud"),
    ):
        resource = {
            "urn": f"urn:pulumi:a::b::{type_}::x",
            "type": type_,
            "inputs": inputs,
            "outputs": outputs,
        }
        with step([resource]) as idle:
            pass
        assert text in idle.found()["false-success"]
        assert idle.found(returncode=1) == {}
