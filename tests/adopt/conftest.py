import pytest

from eks_components.adopt.convert import convert
from eks_components.spec import parse_spec
from tests.adopt.support import HEAD, Edited


@pytest.fixture
def new(tmp_path):
    return Edited("new", tmp_path)


@pytest.fixture
def old(tmp_path):
    return Edited("old", tmp_path)


@pytest.fixture
def converted(tmp_path):
    """The spec of an eksctl file, and its notes by field."""

    def go(body, metadata='metadata: {name: shop, version: "1.34"}\n', **options):
        path = tmp_path / "cluster.yaml"
        path.write_text(HEAD + metadata + body)
        result = convert(path, **options)
        return parse_spec(result.text), {note.key: note.message for note in result.notes}

    return go
