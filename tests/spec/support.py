"""Small specs from one line of YAML, and files that are generated and committed."""

import os

import pytest
from ruamel.yaml import YAML

from eks_components.spec import parse_spec
from eks_components.spec.error import SpecError

ROLE = "arn:aws:iam::111122223333:role/ops"
USER = "arn:aws:iam::111122223333:user/ann"
KEY = "arn:aws:kms:eu-west-1:111122223333:key/1234"
WORDS = {"ROLE": ROLE, "USER": USER, "KMS": KEY, "OWN_VPC": "vpc_id: vpc-1, subnet_ids: [subnet-1, subnet-2]"}
_YAML = YAML(typ="safe", pure=True)


def data(line):
    """A whole spec, from the inside of a YAML flow mapping."""
    for word, meaning in WORDS.items():
        line = line.replace(word, meaning if " " in meaning else f'"{meaning}"')
    return {"name": "demo", "version": "1.34"} | _YAML.load("{" + line + "}")


def spec(line):
    return parse_spec(data(line))


def group(line):
    return f"node_groups: {{a: {{{line}}}}}"


def problems(text_or_mapping, source=None):
    with pytest.raises(SpecError) as caught:
        parse_spec(text_or_mapping, source)
    return caught.value.problems


def assert_current(path, text):
    """With UPDATE_GOLDEN=1, write the file first."""
    if os.environ.get("UPDATE_GOLDEN"):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode())
    assert path.read_bytes().decode() == text, f"Run with UPDATE_GOLDEN=1, and review {path.name}."
