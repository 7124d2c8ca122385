"""Files that are not what a command needs get exit code 2 and a message."""

import json

import pytest

from eks_components.adopt.terraform import state
from tests.adopt.support import PROGRAMS, run

WHOLE = (PROGRAMS / "new.state.json").read_text()
EKSCTL = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: shop}\n"


def refusal(command, tmp_path, content):
    path = tmp_path / "input"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    result = run(command, path)
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith(str(path))
    return result.stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (WHOLE[: len(WHOLE) // 2], "cut short"),
        ("", "is empty"),
        (EKSCTL, "is no Terraform state"),
        (b"PK\x03\x04\xff\xfe\xfd", "is no Terraform state"),
        ("[" * 100_000, "is no Terraform state"),
        ("[1, 2]", "is neither a Terraform state"),
        ('{"version": 3, "modules": []}', "before Terraform 0.12"),
        ('{"version": 3, "backend": {"type": "s3"}}', "terraform state pull"),
        ('{"encrypted_data": "x"}', "is encrypted"),
        ('{"format_version": "1.2", "planned_values": {}}', "is a plan"),
        ('{"format_version": "1.0"}', "has no `aws_eks_cluster`"),
        ('{"version": 4, "resources": [3]}', "is damaged"),
        (WHOLE.replace('"version":"1.33"', '"version":1.33'), "`version` holds a float"),
        (WHOLE.replace('"version":"1.33"', '"version":"next"'), "version"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_adopt_says_what_is_wrong_with_a_file(tmp_path, content, message):
    assert message in refusal("adopt", tmp_path, content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (EKSCTL[:-3], "is not valid YAML"),
        (" \n", "is empty"),
        ("just text", "has no `kind`"),
        ("kind: Deployment", "has the kind 'Deployment'"),
        ("kind: ClusterConfig\napiVersion: kops/v1", "apiVersion"),
        ("kind: ConfigMap\nmetadata: {name: coredns}\ndata: {}", "kube-system/aws-auth"),
        ("kind: ConfigMap\nmetadata: {name: aws-auth}", "Is the file complete?"),
        (json.dumps({"version": 4, "terraform_version": "1.11.4"}), "eks-components adopt"),
        (EKSCTL + "metadata: {name: other}", "is given twice"),
        (EKSCTL + "#" * 2**20, "larger than 1 MiB"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_convert_says_what_is_wrong_with_a_file(tmp_path, content, message):
    assert message in refusal("convert", tmp_path, content)


def test_an_oversized_state_is_refused(tmp_path):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(state.MAX_BYTES + 1)
    result = run("adopt", tmp_path / "big")
    assert result.exit_code == 2
    assert "larger than 64 MiB" in result.stderr


@pytest.mark.parametrize("command", ["adopt", "convert"])
def test_a_path_that_is_no_file_is_refused(tmp_path, command):
    for path in (tmp_path, tmp_path / "missing"):
        result = run(command, path)
        assert result.exit_code == 2
        assert "cannot be read" in result.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_state_that_powershell_saved_is_read(tmp_path, encoding):
    (tmp_path / "state").write_text(WHOLE, encoding=encoding)
    clusters = state.read_state(tmp_path / "state").of("aws_eks_cluster")
    assert [cluster.text("name") for cluster in clusters] == ["modern"]
