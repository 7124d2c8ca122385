"""The entry of a role for pulumi-eks's groups, on a cluster that exists. It needs no plugin of theirs."""

import pytest

pytestmark = [pytest.mark.sandbox, pytest.mark.soak]

PROGRAM = """
import pulumi
from eks_components import Cluster, ControlPlaneSpec, NodeRole, RoleSpec

cluster = Cluster("c", ControlPlaneSpec(name="demo", version="1.35", network={"zones": 2, "nat": "none"}))
roles = [NodeRole(name, cluster.ref, RoleSpec(name=name)) for name in ("admitted", "new")]
if pulumi.Config().get_bool("theirs"):
    cluster.pulumi_eks_core(*roles)
"""


def test_a_role_gets_an_entry_of_ours_unless_it_has_one(sandbox):
    stack, eks = sandbox.stack(program=PROGRAM), sandbox.client("eks")
    stack.up(check=True)
    eks.create_access_entry(
        clusterName="demo", principalArn=sandbox.cloud.role_arn("admitted"), type="EC2_LINUX"
    )

    stack.set_config("theirs", True)
    made = [o.name for o in stack.up(check=True).operations if o.type.startswith("aws:")]
    assert made == ["new"]
    assert not [o for o in stack.preview(check=True).operations if o.type.startswith("aws:")]
