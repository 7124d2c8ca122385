"""The `eks-components` command.

Each command is a module here with a function `command`. A command imports what it needs inside
that function, so that `--help` and a refused spec load no cloud SDK.
"""

import importlib

import typer

COMMANDS = ("init", "plan", "check", "policy", "sandbox", "rehearse", "adopt", "convert", "schema")

app = typer.Typer(
    help="Plan, check and rehearse Amazon EKS clusters.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def _group() -> None:
    """Plan, check and rehearse Amazon EKS clusters."""


def main() -> None:
    for name in COMMANDS:
        module = importlib.import_module(f"{__name__}.{name}")
        app.command(name, **getattr(module, "SETTINGS", {}))(module.command)
    app()
