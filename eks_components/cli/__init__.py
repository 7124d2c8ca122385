"""The `eks-components` command.

Each command is a module here with a function `command`. A command imports what it needs inside
that function, so that `--help` and a refused spec load no cloud SDK.
"""

import atexit
import gc
import importlib
import os
import sys

COMMANDS = ("init", "plan", "check", "policy", "sandbox", "rehearse", "adopt", "convert", "schema")


def main() -> None:
    asked = [name for name in sys.argv[1:2] if name in COMMANDS]
    # What imports make lives to the end, yet by default the collector rescans it, and again on the way out.
    gc.set_threshold(200_000, 20, 1000)
    atexit.register(gc.freeze)
    if asked in (["plan"], ["check"]):
        gc.set_threshold(0)  # So does nearly all of a plan.
        # The search for plugins reads every installed package. These two start no process to inherit this.
        os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"

    import typer

    app = typer.Typer(
        no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback(help="Plan, check and rehearse Amazon EKS clusters.")(lambda: None)
    # Describing a command to typer takes time, so only the one that was asked for is described.
    for name in asked or COMMANDS:
        module = importlib.import_module(f"{__name__}.{name}")
        app.command(name, **getattr(module, "SETTINGS", {}))(module.command)
    app()
