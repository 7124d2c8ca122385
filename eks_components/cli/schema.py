"""`eks-components schema`."""

import json
from argparse import ArgumentParser


def add_arguments(parser: ArgumentParser) -> None:
    """It takes none."""


def command() -> int:
    from eks_components.spec.schema import json_schema

    print(json.dumps(json_schema(), indent=2))
    return 0
