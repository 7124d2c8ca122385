"""`eks-components schema`."""

import json

import typer


def command() -> None:
    """Print the JSON Schema of a spec file, for editor completion."""
    from eks_components.spec.schema import json_schema

    typer.echo(json.dumps(json_schema(), indent=2))
