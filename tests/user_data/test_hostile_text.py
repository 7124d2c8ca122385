"""Whatever a user writes stays text, through every layer that reads it."""

import re
import shlex
import subprocess
from contextlib import suppress

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from eks_components.render.user_data import al2
from eks_components.sandbox.kube import user_data as machine
from eks_components.sandbox.kube.scripts import POWERSHELL, commands
from eks_components.spec.error import SpecError
from tests.user_data.support import bottlerocket, node_config, rendered, scripts

PIECES = [
    *"'\"`\\$;&|<>#%*!{}:,= \t\n\ré’🙂\x85\u2028",
    "$(echo ran)",
    "\n--//\n",
    "\n--//--",
    "yes",
    "%h",
    "\nFrom x",
]
hostile = st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8", min_codepoint=1), max_size=8).map(
    "".join
)
quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
WORST = "".join(PIECES)


def kubelet_words_on_al2(text):
    """Runs our script in bash, with a stand-in for bootstrap.sh. Then reads the flags as systemd does."""
    (script,) = scripts(rendered("al2", kubelet={"args": [f"--x={text}", "--v=2"]}))
    script = script.replace("/etc/eks/bootstrap.sh", "printf '%s\\0'", 1)
    ran = subprocess.run(["bash", "-c", script], capture_output=True, check=False)
    value = ran.stdout.decode().split("\0")[-2]
    assert not re.search("['\n\r]", value), "It would end the unit's Environment='...' line."
    value = re.sub(r"%(%|[A-Za-z0-9])", lambda match: "%" if match[1] == "%" else "expanded", value)
    return shlex.split(re.sub(r"\\x(..)", lambda match: chr(int(match[1], 16)), value))


@quick
@given(hostile)
@example(WORST)
def test_a_kubelet_flag_on_al2_passes_through_bash_unchanged(text):
    assert kubelet_words_on_al2(text) == [f"--x={text}", "--v=2"]


def test_without_shell_quoting_the_flag_would_run(monkeypatch):
    monkeypatch.setattr(al2.shlex, "join", " ".join)

    assert kubelet_words_on_al2("$(pwd)") != ["--x=$(pwd)", "--v=2"]


@quick
@given(hostile)
@example(WORST)
def test_kubelet_settings_on_al2023_stay_text(text):
    config = {"a": text, text: ["no", "1.0", "0o7", "1e3", "010"]}
    kubelet = node_config(rendered("al2023", kubelet={"args": [f"--x={text}"], "config": config}))["kubelet"]

    assert kubelet["config"] == config
    assert shlex.split(" ".join(kubelet["flags"])) == [f"--x={text}"]


@quick
@given(hostile)
@example(WORST)
def test_a_script_cannot_break_out_of_its_mime_part(text):
    script = f"#!/bin/bash\n{text}"
    first, bootstrap, last = scripts(rendered("al2", pre_script=script, post_script=script))

    assert first == last == script.replace("\r\n", "\n")
    assert "bootstrap.sh demo" in bootstrap


@quick
@given(hostile)
@example(WORST)
def test_bottlerocket_settings_stay_text(text):
    table = {text: text}

    assert bottlerocket(rendered("bottlerocket", bottlerocket_settings={"a": table}))["a"] == table


@quick
@given(hostile)
@example(WORST)
def test_a_kubelet_flag_on_windows_is_one_verbatim_string(text):
    block = rendered("windows", kubelet={"args": [f"--x={text}"]}).removeprefix("<powershell>")
    quotes = "'\u2018\u2019\u201a\u201b"
    string = re.search(
        f"-KubeletExtraArgs '((?:[^{quotes}]|[{quotes}]{{2}})*)' 3>&1 4>&1 5>&1 6>&1\n</", block
    )

    assert re.sub(f"[{quotes}]([{quotes}])", r"\1", string[1]) == subprocess.list2cmdline([f"--x={text}"])


def test_a_modelled_windows_node_reads_a_flag_with_quotes_as_one_argument():
    block = rendered("windows", kubelet={"args": ["--x=it's$(pwd)"]})

    assert any(
        "--x=it's$(pwd)" in words for words in commands(block.split("powershell>")[1][:-2], POWERSHELL)
    )


@pytest.mark.parametrize("os", ["al2023", "al2", "bottlerocket", "windows"])
@quick
@given(hostile | st.from_regex(r"[a-zA-Z0-9._-]{1,6}", fullmatch=True))
@example("yes")
@example("1.0")
def test_a_label_is_refused_or_reaches_kubelet_as_written(os, text):
    with suppress(SpecError):
        assert machine.read(os, rendered(os, labels={"k": text}).encode()).labels == {"k": text}
