"""The effects of settings that change no plan until something else changes."""

import pytest

from eks_components import InputError
from tests.components.support import planned
from tests.support.specs import role

OWN_TEMPLATE = {"kind": "self_managed", "role_arn": role("nodes")}


def test_the_version_of_an_own_image_holds_the_control_plane_back():
    def upgrade(**stated):
        groups = {"a": {"os": "al2023", "ami_id": "ami-1", **stated}}
        return planned({"previous": planned(node_groups=groups)}, version="1.34", node_groups=groups)

    assert upgrade().one("eks.Cluster", version="1.34")
    with pytest.raises(InputError, match="4 minor versions behind"):
        upgrade(version="1.30")


def test_a_template_with_an_image_is_not_taken_to_follow_the_control_plane():
    def roll_back(has_image):
        template = {"id": "lt-1", "version": 1, "has_image": has_image}
        groups = {"a": {**OWN_TEMPLATE, "launch_template": template}}
        before = planned(node_groups=groups)
        return planned({"previous": before}, version="1.32", allow_rollback=True, node_groups=groups)

    assert roll_back(has_image=True).one("eks.Cluster", version="1.32")
    with pytest.raises(InputError, match=r"run 1\.33"):
        roll_back(has_image=False)


def test_protect_holds_when_deletion_protection_is_lifted():
    for protect in (False, True):
        before = planned(protect=protect, deletion_protection=True)
        assert planned({"previous": before}, protect=protect).one("eks.Cluster").protect == protect


@pytest.mark.parametrize(
    ("settings", "made"),
    [
        ({"karpenter": True}, ("sqs.Queue", "*")),
        ({"addons": ["coredns"]}, ("eks.Addon", "*-coredns")),
        (
            {
                "node_groups": {"a": {"os": "windows"}},
                "workload_identities": {"web": {"namespace": "apps", "service_account": "web"}},
            },
            ("eks.PodIdentityAssociation", "*-web"),
        ),
    ],
)
def test_other_nodes_lets_in_what_the_spec_has_no_place_for(settings, made):
    with pytest.raises(InputError, match="set `other_nodes: true`"):
        planned(**settings)
    assert planned(other_nodes=True, **settings).one(*made)
