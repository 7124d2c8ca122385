"""The tutorial works as written: its commands run, its edits apply, and the output is what it shows."""

import os
import re
import subprocess

import pytest

from tests.support.repository import COMMAND, ROOT

PART_ONE, PART_TWO = (
    re.findall(r"```(\w+)\n(.*?)```", part, re.S)
    for part in (ROOT / "docs/tutorial.md").read_text().split("\n## Part two")
)
PROMPT = re.compile(r"^(\(sandbox\) )?\$ (.*)\n", re.M)


def as_pattern(shown):
    """`...` stands for any lines where it is alone, and otherwise for any text within its line."""
    return "".join(
        r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in shown.splitlines()
    )


class Reader:
    """Does what each kind of block tells a reader to do."""

    def __init__(self, directory):
        self.directory = directory

    def sh(self, block):
        assert "pip install" in block  # Only the installation is left out. tests/install covers it.

    def yaml(self, block):
        """The end of the file that its first line names."""
        name, _, shown = block.removeprefix("# ").partition("\n")
        assert re.sub(r"(?m)^ *#.*\n", "", (self.directory / name).read_text()).endswith(shown)

    def python(self, block):
        (self.directory / block.split()[1]).write_text(block)

    def diff(self, block):
        name, _, lines = block.removeprefix("--- ").partition("\n")
        old, new = ("".join(re.findall(rf"(?m)^[ {sign}](.*\n)", lines)) for sign in "-+")
        text = (self.directory / name).read_text()
        assert old in text
        (self.directory / name).write_text(text.replace(old, new))

    def console(self, block):
        for session in re.split(r"(?m)^(?=\$ )", block)[1:]:
            command, *typed_into_it = (line for _, line in PROMPT.findall(session))
            shown, printed = PROMPT.sub("", session), self._run(command, typed_into_it)
            assert re.fullmatch(as_pattern(shown), f"{printed.strip()}\n".lstrip()), f"$ {command}\n{printed}"

    def _run(self, command, lines):
        if command.startswith("cd "):
            self.directory /= command.removeprefix("cd ")
            return ""
        return subprocess.run(
            command,
            shell=True,
            cwd=self.directory,
            env=os.environ | {"PATH": f"{COMMAND.parent}{os.pathsep}{os.environ['PATH']}"},
            input="".join(f"{line}\n" for line in lines),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ).stdout


@pytest.mark.sandbox
@pytest.mark.long
def test_a_reader_gets_from_init_to_a_rehearsed_change(tmp_path):
    reader = Reader(tmp_path)
    for kind, block in PART_ONE:
        getattr(reader, kind)(block)
    assert (tmp_path / "shop/deployed.yaml").read_text() != (tmp_path / "shop/Pulumi.dev.yaml").read_text()


@pytest.mark.long
def test_a_team_changes_its_base_reviews_both_stacks_and_mends_a_broken_rule(tmp_path, monkeypatch):
    (tmp_path / "gitconfig").write_text("[user]\nname = test\nemail = test@example.com\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    reader = Reader(tmp_path)
    for kind, block in PART_TWO:
        getattr(reader, kind)(block)
    assert "m6i.xlarge" in (tmp_path / "fleet/base.yaml").read_text()
