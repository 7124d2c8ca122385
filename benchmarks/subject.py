"""What is measured: the command, on the reference cluster and its variants."""

import json
import sys
from pathlib import Path

from ruamel.yaml import YAML

HERE = Path(__file__).parent
REFERENCE = HERE / "reference.yaml"
COMMAND = Path(sys.executable).with_name("eks-components")


def variant(file: Path, node_groups: dict[str, object]) -> Path:
    file.write_text(json.dumps(YAML(typ="safe").load(REFERENCE) | {"node_groups": node_groups}, indent=2))
    return file
