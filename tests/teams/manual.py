"""The examples of docs/teams.md."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "teams.md"


def examples(title):
    """The code blocks under a heading."""
    (section,) = [part for part in PAGE.read_text().split("\n## ") if part.startswith(f"{title}\n")]
    return re.findall(r"```\w+\n(.*?)```", section, re.S)
