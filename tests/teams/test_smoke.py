from tests.support.repository import ROOT


def test_nothing_starts_the_smoke_test_unasked():
    scripts = [path.name for path in (ROOT / "smoke").glob("*.py")]
    assert scripts == ["real_account.py"]  # Not a name that pytest collects.
    assert [name for name in ("Makefile", ".ci/run") if "smoke" in (ROOT / name).read_text()] == []
