import pytest

from tests.secrets.offline import Watched


@pytest.fixture
def watched(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return Watched().install(monkeypatch)
