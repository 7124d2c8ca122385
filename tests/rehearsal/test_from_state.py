"""`rehearse --from-state`, on a stack with a program of its own, whose state is edited to look like AWS's."""

import gzip
import json
import re
import subprocess
from base64 import b64decode, b64encode

import pytest
import yaml

from eks_components import cli
from eks_components.rehearsal.exported import SECRET, SIGNATURE
from eks_components.rehearsal.restore import positions
from eks_components.rehearsal.restore.ids import Ids
from eks_components.render import names
from eks_components.sandbox import Sandbox
from tests.support.repository import COMMAND, ROOT
from tests.support.specs import SELF_MANAGED, SMALL, edited

ACCOUNT, REGION = "111122223333", "us-east-1"
OLDEST = ROOT / "tests/snapshots/releases/0.1.0"
# With an exact name, a guard refuses any edit of the group's user data.
SPEC = edited(
    SMALL,
    {
        "auth_mode": "API_AND_CONFIG_MAP",
        "encryption": {"key_arn": f"arn:aws:kms:{REGION}:{ACCOUNT}:key/11111111-2222-3333-4444-555555555555"},
        "node_groups": {"web": {"ssh_key": "workers"}, "own": SELF_MANAGED | {"name": "own"}},
    },
)
IMAGE = "ami-0feedfeedfeedfeed"
PROGRAM = """\
import pulumi
import pulumi_aws as aws
import pulumi_kubernetes as k8s
from eks_components import Platform, spec_from_config

platform = Platform("shop", spec_from_config())
aws.s3.Bucket("assets", tags={"team": "shop"})
token = pulumi.Config().require_secret("token")
aws.ssm.Parameter("token", type="SecureString", value=token)
in_cluster = pulumi.ResourceOptions(provider=platform.kubernetes_provider())
k8s.core.v1.Secret("token", string_data={"t": token}, opts=in_cluster)
"""
# What only a real stack can have. `as_on_aws` adds it to the state.
AND_ON_AWS = """\
pet = pulumi.CustomResource("random:index/randomPet:RandomPet", "pet", {"length": 2, "name": None})
zone = aws.route53.Zone("zone", name="example.com")
network = pulumi.ComponentResource("awsx:ec2:Vpc", "other", {"vpcId": None}, remote=True)
base = pulumi.StackReference("organization/base/prod")
pulumi.Output.all(pet.name, zone.zone_id, network.vpcId, base.get_output("a")).apply(
    lambda found: found == ["cat", "Z1", "vpc-1", "b"] or pulumi.log.error(f"The outputs are lost: {found}")
)
"""


def write_project(folder, spec, program):
    folder.mkdir(exist_ok=True)
    (folder / "Pulumi.yaml").write_text("name: shop\nruntime: python\noptions: {refresh: always}\n")
    (folder / "__main__.py").write_text(program)
    config = {"aws:region": REGION, "shop:token": {"secure": "AAAA"}, "shop:cluster": spec}
    (folder / "Pulumi.prod.yaml").write_text(yaml.safe_dump({"config": config}))
    return folder


def with_aws_endpoint(text):
    return re.sub(r"127\.0\.0\.1:\d+", f"{'AB12' * 8}.gr7.{REGION}.eks.amazonaws.com", text)


def swapped(text, old, new):
    """Also in the digests that guards keep."""
    for form in (str, json.dumps):
        text = text.replace(f'"{names.digest(form(old))}', f'"{names.digest(form(new))}')
    return text.replace(old, new)


def as_on_aws(export):
    """Other ids, zones and versions, a history, another key, and what the sandbox could never have made."""
    text = json.dumps(export)
    for old in set(re.findall(r'"userData": "([^"]+)"', text)):
        new = b64encode(with_aws_endpoint(b64decode(old).decode()).encode()).decode()
        text = swapped(text, old, new)
    text = with_aws_endpoint(text)
    for old in set(re.findall(r'"imageId": "(ami-\w+)"', text)):
        text = swapped(text, old, IMAGE)
    text = re.sub(r"ami-0\w{16}", IMAGE, text).replace(f"{REGION}b", f"{REGION}e")
    text = re.sub(r'"ciphertext": "[^"]*"', '"ciphertext": "AAABAJ9lc2U="', text)
    export = json.loads(text)
    deployment = export["deployment"]
    deployment["secrets_providers"] = {"type": "cloud", "state": {"url": "awskms://alias/pulumi"}}
    resources = deployment["resources"]
    for each in resources:
        inputs, outputs = each.get("inputs", {}), each.get("outputs", {})
        if each["type"].startswith("aws:"):
            outputs |= {"__meta": '{"schema_version":"1"}', "__pulumi_raw_state_delta": {"obj": {}}}
        if each["type"].endswith(":Cluster") and each["custom"]:
            inputs["vpcConfig"] |= {"__defaults": [], "futureSetting": "on"}
        elif each["type"].endswith(":LaunchTemplate") and "imageId" not in inputs:
            outputs |= {"latestVersion": 4, "defaultVersion": 4}
        elif each["type"].endswith(":NodeGroup") and each["custom"]:
            inputs["launchTemplate"]["version"] = outputs["launchTemplate"]["version"] = "4"
            outputs["scalingConfig"]["desiredSize"] = 2
            outputs["releaseVersion"] = "1.33.5-20260301"
    root, aws = (
        next(r for r in resources if r["type"] == t) for t in ("pulumi:pulumi:Stack", "pulumi:providers:aws")
    )

    def add(type_, name, id_=None, provider=None, **fields):
        own = {"id": id_, "custom": True} if id_ else {}
        own |= {"provider": f"{provider['urn']}::{provider['id']}"} if provider else {}
        parent = {} if type_.startswith("pulumi:providers") else {"parent": root["urn"]}
        resources.append(
            {"urn": f"urn:pulumi:prod::shop::{type_}::{name}", "type": type_} | parent | own | fields
        )
        return resources[-1]

    random, builtin, _ = (
        add(f"pulumi:providers:{name}", "default", name) for name in ("random", "pulumi", "awsx")
    )
    pet = {"length": 2, "separator": "-", "__defaults": ["separator"]}
    add("random:index/randomPet:RandomPet", "pet", "cat", random, inputs=pet, outputs={"name": "cat"})
    zone = {"name": "example.com", "comment": "Managed by Pulumi"}  # The SDK's default.
    add("aws:route53/zone:Zone", "zone", "Z1", aws, inputs=zone, outputs={"zoneId": "Z1"})
    add("awsx:ec2:Vpc", "other", outputs={"vpcId": "vpc-1"})
    name = "organization/base/prod"
    read = {"inputs": {"name": name}, "outputs": {"name": name, "outputs": {"a": "b"}}, "external": True}
    add("pulumi:pulumi:StackReference", name, name, builtin, **read)
    return export


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    folder = tmp_path_factory.mktemp("state")
    with Sandbox(REGION, deployer=f"arn:aws:iam::{ACCOUNT}:role/ci") as sandbox:
        stack = sandbox.stack(program=write_project(folder / "old", SPEC, PROGRAM), name="prod")
        stack.up(check=True)
        (folder / "prod.json").write_text(json.dumps(as_on_aws(stack.export())))
    return folder / "prod.json"


def rehearse(state, *steps):
    before = state.read_bytes()
    done = subprocess.run(
        [COMMAND, "rehearse", "--from-state", state, *steps, "--json"], capture_output=True, text=True
    )
    assert (done.returncode, state.read_bytes()) == (0, before), done.stdout + done.stderr
    return json.loads(done.stdout)["steps"]


@pytest.mark.sandbox
@pytest.mark.long
def test_with_no_edit_nothing_changes_and_each_stand_in_is_listed(state, tmp_path):
    (step,) = rehearse(state, write_project(tmp_path / "shop", SPEC, PROGRAM + AND_ON_AWS))

    assert step["message"] == "changes nothing"
    listed = " ".join(each["setting"] for each in step["not_judged"])
    for text in (
        "RandomPet",
        "zone zone",
        "awsx:ec2:Vpc",
        "vpcConfig.futureSetting",
        "parameter token: value",
    ):
        assert text in listed


@pytest.mark.sandbox
@pytest.mark.long
def test_a_spec_leaves_the_rest_alone_and_its_edit_meets_the_nodes_that_the_stack_has(state, tmp_path):
    (tmp_path / "new.json").write_text(json.dumps(edited(SPEC, {"node_groups": {"web": {"disk_gb": 50}}})))

    (step,) = rehearse(state, tmp_path / "new.json")

    assert re.findall(r"^\w+ [\w ]+(?:\(\d nodes\))?", step["message"], re.MULTILINE) == [
        "rolls node group web (2 nodes)"
    ]


def stored(tmp_path, edit):
    export = json.loads(gzip.decompress((OLDEST / "dev.json.gz").read_bytes()))
    export["deployment"]["resources"] = list(filter(None, map(edit, export["deployment"]["resources"])))
    (tmp_path / "state.json").write_text(json.dumps(export))
    return str(tmp_path / "state.json")


def without(ending):
    return lambda resource: None if resource["type"].endswith(ending) else resource


def encrypted(resource):
    is_guard = resource["type"].endswith(":Identity")
    return resource | {"inputs": {"record": {SIGNATURE: SECRET, "ciphertext": "x"}}} if is_guard else resource


@pytest.mark.parametrize(
    ("edit", "arguments", "message"),
    [
        (without("cluster:Cluster"), ["SPEC"], "has no EKS cluster"),
        (without(":Platform"), ["SPEC"], "Give the project's folder"),
        (encrypted, ["SPEC"], "--show-secrets"),
        (dict, ["SPEC", "--region", "us-east-1"], "--region: the state decides this"),
        (dict, ["SPEC", "--stack", "dev"], "--stack: the state decides this"),
        (dict, ["SPEC", "--deployer", f"arn:aws:iam::{ACCOUNT}:role/a"], "is not in account 123456789012"),
        (dict, ["FOLDER"], "is the project shop, but the state is of eks-components"),
        (dict, ["SPEC", "FOLDER"], "Give only specs, or only folders"),
    ],
)
def test_what_cannot_be_rehearsed_is_refused_before_a_sandbox_starts(
    edit, arguments, message, tmp_path, capsys
):
    folder = write_project(tmp_path / "shop", SPEC, PROGRAM)
    (folder / "Pulumi.dev.yaml").write_text("config: {}\n")
    paths = {"FOLDER": str(folder), "SPEC": str(folder / "Pulumi.prod.yaml")}

    assert (
        cli.run(["rehearse", "--from-state", stored(tmp_path, edit), *(paths.get(a, a) for a in arguments)])
        == 2
    )
    error = capsys.readouterr().err
    assert (message in error, "Starting" in error) == (True, False), error


def test_an_address_is_swapped_only_as_a_whole():
    ids = Ids()
    ids.learn(
        {"publicIp": "3.4.5.6", "block": "2a05:d018:1:100::/56"},
        {"publicIp": "127.0.0.9", "block": "fd00:1::/56"},
    )
    given = ["3.4.5.6/32", "13.4.5.6", "3.4.5.67", "2a05:d018:1:101::/64", "arn:aws:iam::1:a"]
    assert ids.swap(given) == ["127.0.0.9/32", "13.4.5.6", "3.4.5.67", "fd00:1:0:1::/64", "arn:aws:iam::1:a"]


@pytest.mark.sandbox
def test_a_resource_keeps_the_place_that_the_engine_will_give_it(sandbox, tmp_path):
    """Or the engine writes the whole state again for each one."""
    program = "import eks_components, pulumi_aws\neks_components.Network('net')\npulumi_aws.sqs.Queue('own')"
    project = write_project(tmp_path / "mein Büro", {}, program)
    stack = sandbox.stack(program=project, name="prod")
    stack.up(check=True)
    written = [r for r in stack.resources() if "sourcePosition" in r and r.get("parent")]
    text = re.sub(r'///[^"]*/eks_components/', "///venv/site-packages/eks_components/", json.dumps(written))
    at_home = json.loads(re.sub(r'///[^"]*/__main__', "///__main__", text))
    assert {"project:///__main__.py#3"} < {r["sourcePosition"] for r in at_home}
    moved = positions.seen_from(stack.directory, {"deployment": {"resources": at_home}}, project)
    assert moved["deployment"]["resources"] == written != at_home
