"""The provider keeps the old value of some arguments that are left out. A removal must still count."""

import pytest

from tests.day_two.live import Live
from tests.support.specs import role

pytestmark = [pytest.mark.sandbox, pytest.mark.soak]


def disks(live):
    ec2 = live.sandbox.client("ec2")
    (template,) = ec2.describe_launch_templates(
        Filters=[{"Name": "launch-template-name", "Values": ["cluster-a-*"]}]
    )["LaunchTemplates"]
    (latest,) = ec2.describe_launch_template_versions(
        LaunchTemplateId=template["LaunchTemplateId"], Versions=["$Latest"]
    )["LaunchTemplateVersions"]
    return {
        each["DeviceName"]: tuple(each["Ebs"].get(key) for key in ("VolumeSize", "Iops", "Throughput"))
        for each in latest["LaunchTemplateData"]["BlockDeviceMappings"]
    }


def username(live):
    entry = live.eks.describe_access_entry(clusterName=live.cluster["name"], principalArn=role("team/dev"))
    return entry["accessEntry"]["username"]


def test_a_removed_setting_takes_effect_or_is_refused(sandbox):
    group = {"disk": {"iops": 6000}, "volumes": {"/dev/xvdf": {"size_gb": 10, "iops": 4000}}}
    entry = {"principal": role("team/dev"), "username": "dev"}
    live = Live(sandbox, node_groups={"a": group}, access_entries={"dev": entry}).created()
    assert (disks(live)["/dev/xvda"], username(live)) == ((20, 6000, None), "dev")

    # Bottlerocket's two disks take the places of the two that had IOPS.
    live.change(
        node_groups={"a": {"os": "bottlerocket", "disk": {"iops": None, "throughput": 250}}},
        access_entries={"dev": {"username": None}},
    )
    assert disks(live) == {
        "/dev/xvda": (None, None, None),
        "/dev/xvdb": (20, None, 250),
        "/dev/xvdf": (10, 4000, None),
    }
    assert username(live) == "arn:aws:sts::123456789012:assumed-role/dev/{{SessionName}}"
    assert live.preview("--refresh").check().operations == []

    assert "cannot unset a throughput" in live.refusal(node_groups={"a": {"disk": {"throughput": None}}})
    live.change(node_groups={"a": {"disk": {"throughput": 125}}})
    assert disks(live)["/dev/xvdb"] == (20, None, 125)
