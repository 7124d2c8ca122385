import pytest
from ruamel.yaml import YAML

from eks_components.sandbox.project import SALT, config_for_sandbox


@pytest.mark.parametrize("text", ["1.30", '"1.30"', "012345670123", "'000000000000'", "yes", "1e3", "équipe"])
def test_a_value_reaches_pulumi_as_it_was_written(text):
    copy = config_for_sandbox(f"config:\n  a: {text}\n  b: [{text}]\n".encode()).decode()
    assert f"a: {text}\n  b: [{text}]\n" in copy


def test_the_users_key_and_environments_are_replaced_by_the_sandboxs():
    config = b"secretsprovider: awskms://k\nencryptedkey: k\nenvironment: [prod]\nconfig: {a: [{secure: x}]}"
    copy = YAML(typ="safe").load(config_for_sandbox(config))
    assert (copy.keys(), copy["encryptionsalt"]) == ({"config", "encryptionsalt"}, SALT)
    assert copy["config"]["a"][0]["secure"].startswith("v1:")


def test_a_secret_that_a_sandbox_encrypted_is_kept():
    assert b"secure: ours" in config_for_sandbox(
        f"encryptionsalt: {SALT}\nconfig: {{a: {{secure: ours}}}}".encode()
    )
