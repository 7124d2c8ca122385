"""Node pools become the objects that Karpenter and Auto Mode take."""

import jsonschema
import pytest

from eks_components import InputError
from tests.components.support import planned
from tests.controllers.support import AUTO_CLASS, CLASS, KARPENTER, POOL, published, with_pool

AUTO = {"auto_mode": True}
FULL = {
    "capacity": ["spot", "on_demand"],
    "instance_types": ["m7g.large", "c7g.xlarge"],
    "architecture": "arm64",
    "zones": ["eu-west-1a"],
    "os": "bottlerocket",
    "release_version": "1.50.0",
    "labels": {"tier": "web"},
    "taints": [{"key": "web", "effect": "NO_SCHEDULE"}, {"key": "a", "value": "b", "effect": "NoExecute"}],
    "disk_gb": 50,
    "disk": {"iops": 4000, "throughput": 250, "kms_key_arn": "arn:aws:kms:eu-west-1:123456789012:key/1"},
    "tags": {"team": "web"},
    "limits": {"cpu": 200, "memory": "800Gi"},
    "weight": 10,
    "consolidation": "never",
    "expire_after": "never",
}


def requirements(plan):
    wishes = plan.one(POOL).inputs["spec"]["template"]["spec"]["requirements"]
    return {wish["key"].rpartition("/")[2]: wish["values"] for wish in wishes}


def alias(plan):
    return plan.one(CLASS).inputs["spec"]["amiSelectorTerms"][0]["alias"]


def closed(schema):
    """The API server drops a field that its schema lacks. Here that is an error."""
    if not isinstance(schema, dict):
        return schema
    inner = {key: closed(value) for key, value in schema.items()}
    is_object = schema.get("type") == "object" and "properties" in schema
    return {"additionalProperties": False, **inner} if is_object else inner


@pytest.mark.parametrize(
    ("cluster", "pool"), [({}, {}), ({"tags": {"env": "dev"}}, FULL), ({"prefix_delegation": True}, {})]
)
def test_the_objects_fit_karpenters_published_crds(cluster, pool):
    plan = with_pool(KARPENTER | cluster, **pool)
    for kind, file in ((POOL, "karpenter.sh_nodepools"), (CLASS, "karpenter.k8s.aws_ec2nodeclasses")):
        (version,) = published(f"karpenter/{file}.yaml")["spec"]["versions"]
        schema = closed(version["schema"]["openAPIV3Schema"]["properties"]["spec"])
        spec = plan.one(kind).inputs["spec"]
        jsonschema.validate(spec, schema)
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(spec | {"misspelt": 1}, schema)


def test_a_pool_with_no_settings_gets_modern_on_demand_nodes_with_encrypted_disks():
    plan = with_pool()
    assert requirements(plan) == {
        "capacity-type": ["on-demand"],
        "os": ["linux"],
        "arch": ["amd64"],
        "instance-category": ["c", "m", "r"],
        "instance-generation": ["4"],
    }
    spec = plan.one(CLASS).inputs["spec"]
    assert [(d["deviceName"], d["ebs"]["encrypted"]) for d in spec["blockDeviceMappings"]] == [
        ("/dev/xvda", True)
    ]
    assert (spec["metadataOptions"]["httpTokens"], spec["metadataOptions"]["httpPutResponseHopLimit"]) == (
        "required",
        1,
    )
    assert spec["instanceProfile"] == plan.one("iam.InstanceProfile").outputs["name"]
    assert [term["id"] for term in spec["subnetSelectorTerms"]] == plan.one("eks.NodeGroup").inputs[
        "subnetIds"
    ]


def test_settings_are_spelled_as_in_a_node_group():
    plan = with_pool(**FULL | {"capacity": "spot"})
    template, node_class = plan.one(POOL).inputs["spec"]["template"], plan.one(CLASS).inputs["spec"]
    assert requirements(plan)["capacity-type"] == ["spot"]
    assert template["metadata"]["labels"] == {"tier": "web"}
    assert template["spec"]["taints"][0] == {"key": "web", "effect": "NoSchedule"}
    assert alias(plan) == "bottlerocket@v1.50.0"
    assert {d["deviceName"]: d["ebs"]["volumeSize"] for d in node_class["blockDeviceMappings"]} == {
        "/dev/xvda": "4Gi",
        "/dev/xvdb": "50Gi",
    }


def test_the_image_stays_until_the_version_changes_or_a_release_is_asked_for():
    def newest(day, previous=None):
        return {"lookups": {"ssm.getParameter": {"value": f"1.33.0-202601{day}"}}, "previous": previous}

    first = with_pool(options=newest("01"))
    assert alias(first) == alias(with_pool(options=newest("15", first))) == "al2023@v20260101"
    assert alias(with_pool(KARPENTER | {"version": "1.34"}, newest("15", first))) == "al2023@v20260115"
    latest = with_pool(options=newest("15", first), release_version="latest")
    assert alias(latest) == "al2023@latest"
    assert alias(with_pool(options=newest("20", latest))) == "al2023@v20260120"


def test_auto_mode_takes_the_same_pool():
    plan = with_pool(AUTO, capacity="spot", labels={"tier": "web"}, disk_gb=100)
    spec = plan.one(POOL).inputs["spec"]["template"]["spec"]
    assert spec["nodeClassRef"] == {"group": "eks.amazonaws.com", "kind": "NodeClass", "name": "apps"}
    assert "eks.amazonaws.com/instance-category" in {wish["key"] for wish in spec["requirements"]}
    node_class = plan.one(AUTO_CLASS).inputs["spec"]
    assert node_class["role"] == plan.one("iam.Role", "cluster-auto-mode").outputs["name"]
    assert node_class["ephemeralStorage"] == {"size": "100Gi"}
    assert not plan.select("Release")


def test_with_no_built_in_pool_the_nodes_entry_comes_first():
    plan = planned(auto_mode={"node_pools": []}, node_pools={"default": {}})
    plan.assert_before(plan.one("eks.AccessEntry", type="EC2"), plan.one(AUTO_CLASS))
    assert plan.one(AUTO_CLASS).inputs["metadata"]["name"] != "default"


def test_a_pool_does_not_move_between_auto_mode_and_karpenter():
    before = with_pool(AUTO)
    with pytest.raises(InputError, match="Give the pool another name"):
        with_pool(AUTO | {"karpenter": {"install": True}}, {"previous": before})


def test_the_clean_up_of_a_pool_waits_as_long_as_it_says():
    assert with_pool(drain_timeout="1h30m").one("Cleanup", job="pool").inputs["timeout"] == "1h30m"


def test_auto_mode_gets_tags_only_with_the_permission_for_them():
    cluster = {"tags": {"env": "dev"}}
    assert "tags" not in with_pool(AUTO | cluster).one(AUTO_CLASS).inputs["spec"]
    with pytest.raises(InputError, match=r"Set `auto_mode.custom_tags: true`"):
        with_pool(AUTO, tags={"team": "web"})
    plan = with_pool(cluster | {"auto_mode": {"custom_tags": True}}, tags={"team": "web"})
    assert plan.one(AUTO_CLASS).inputs["spec"]["tags"] == {"env": "dev", "team": "web"}
    plan.assert_before(plan.one("iam.RolePolicy", "*-custom-tags"), plan.one(AUTO_CLASS))
