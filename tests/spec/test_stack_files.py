"""Which key of a stack file is read, and what stands in for its secrets."""

import pytest

from eks_components.spec import load_spec, parse_spec
from eks_components.spec.error import SpecError

OURS = '  shop:cluster: {name: ours, version: "1.34"}\n'
OTHERS = '  kubernetes:cluster: prod\n  other:cluster: {name: theirs, version: "1.34"}\n'


@pytest.mark.parametrize("directory", ["", "stacks"])
def test_the_key_of_the_project_around_the_file_is_read(directory, tmp_path):
    (tmp_path / "Pulumi.yaml").write_text(f"name: shop\nruntime: python\nstackConfigDir: {directory}")
    file = tmp_path / directory / "Pulumi.dev.yaml"
    file.parent.mkdir(exist_ok=True)

    file.write_text(f"config:\n{OTHERS}{OURS}")
    assert load_spec(file).name == "ours"

    file.write_text(f"config:\n{OTHERS}")
    with pytest.raises(SpecError, match="has no `shop:cluster`"):
        load_spec(file)


def test_away_from_its_project_another_packages_key_is_never_read():
    assert parse_spec(f"config:\n  kubernetes:cluster: prod\n  vault:cluster: eu\n{OURS}").name == "ours"
    with pytest.raises(SpecError, match="has no `PROJECT:cluster`"):
        parse_spec("config:\n  kubernetes:cluster: prod\n")
    with pytest.raises(SpecError, match=r"has other:cluster, shop:cluster, and no Pulumi\.yaml"):
        parse_spec(f"config:\n{OTHERS}{OURS}")


def stack(settings, region="eu-west-1"):
    return f'config:\n  aws:region: {region}\n  shop:cluster: {{name: a, version: "1.34", {settings}}}'


def test_a_placeholder_changes_with_its_ciphertext_and_is_in_the_stacks_partition():
    def key(ciphertext):
        text = stack(f"logs: {{kms_key_arn: {{secure: {ciphertext}}}}}", "cn-north-1")
        return parse_spec(text).logs.kms_key_arn

    assert key("one") == key("one") != key("two")
    assert key("one").startswith("arn:aws-cn:kms:cn-north-1:")


def test_a_secret_that_pulumi_up_would_refuse_is_refused_in_the_file_too():
    with pytest.raises(SpecError) as caught:
        parse_spec(stack("admins: [{secure: x}]"))

    (problem,) = caught.value.problems
    assert (problem.key, problem.line) == ("admins[0]", 3)
    assert "--plaintext" in problem.message


def test_a_spec_that_is_encrypted_as_a_whole_says_how_to_read_it():
    with pytest.raises(SpecError, match="pulumi config get shop:cluster"):
        parse_spec("config:\n  shop:cluster: {secure: x}")
