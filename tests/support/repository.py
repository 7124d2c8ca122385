"""What tests read from the checkout: its settings, its stacks and the examples of its manual."""

import re
import sys
import tomllib
from pathlib import Path

from ruamel.yaml import YAML

ROOT = Path(__file__).parents[2]
COMMAND = Path(sys.executable).with_name("eks-components")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
STACKS = sorted(path.name.split(".")[1] for path in (ROOT / "stacks").glob("Pulumi.*.yaml"))


def stack_file(name, project=ROOT):
    return project / "stacks" / f"Pulumi.{name}.yaml"


def stack_spec(name, project=ROOT):
    return YAML(typ="safe").load(stack_file(name, project))["config"]["eks-components:cluster"]


def examples(page, language=r"\w+", section=None):
    """The code blocks of a page, or of the part under one of its second-level headings."""
    text = (ROOT / page).read_text()
    if section:
        (text,) = (part for part in text.split("\n## ") if part.startswith(f"{section}\n"))
    return re.findall(rf"```{language}\n(.*?)```", text, re.S)
