"""The `eks-components` command.

Each command is a module here with `add_arguments`, and a `command` that takes them and returns the exit
code. It imports what it needs inside `command`, so that `--help` and a refused spec load no cloud SDK.
The parser is argparse because importing typer takes a refusal over its goal in docs/performance.md.
"""

import io
import os
import sys
from argparse import ArgumentParser, HelpFormatter
from collections.abc import Sequence
from functools import partial
from importlib import import_module

from eks_components.cli import startup
from eks_components.errors import InputError

COMMANDS = {
    "init": "Write a small Pulumi project with a stack `dev`.",
    "plan": "Show what a spec would build, with no account or network.",
    "check": "Run the policy pack over a spec's plan.",
    "policy": "Print the policy pack's directory, for `--policy-pack`.",
    "sandbox": "Run a command in a fresh local cloud.",
    "rehearse": "Deploy specs in turn in a sandbox, and say what each does.",
    "adopt": "Write a spec that takes over a Terraform-managed cluster.",
    "convert": "Turn an eksctl file or aws-auth into a spec.",
    "schema": "Print the JSON Schema of a spec file, for editors.",
}
FINDING = 1
BAD_INPUT = 2

_PROGRAM = "eks-components"
_INTERRUPTED = 130  # As a shell reports Ctrl-C.


def main() -> None:
    startup.tune(offline=sys.argv[1:2] in (["plan"], ["check"]))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # Or a log shows a rehearsal's steps only at its end.
        if sys.stdout.encoding == "ascii":  # No locale is set, and a spec must not lose characters.
            sys.stdout.reconfigure(encoding="utf-8")
    try:
        sys.exit(run(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except BrokenPipeError:  # As under `| head`. Python flushes once more on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)


def run(arguments: Sequence[str]) -> int:
    """Run one command line. An `InputError` becomes its message and exit code 2, with no traceback."""
    name = arguments[0] if arguments else None
    if name in ("-h", "--help"):
        print(_usage())
        return 0
    try:
        if name not in COMMANDS:
            raise InputError(_no_such_command(name) + _usage())
        module = import_module(f"{__name__}.{name}")
        parser = ArgumentParser(
            prog=f"{_PROGRAM} {name}",
            description=COMMANDS[name],
            epilog=module.command.__doc__,
            formatter_class=partial(HelpFormatter, width=80),  # Asking the terminal would import shutil.
            allow_abbrev=False,  # A later flag would make an abbreviation ambiguous.
        )
        module.add_arguments(parser)
        # Only this parse lets a flag stand between two specs, and it cannot pass on `sandbox`'s command.
        parse = parser.parse_intermixed_args if name == "rehearse" else parser.parse_args
        return int(module.command(**vars(parse(arguments[1:]))))
    except InputError as error:
        print(error, file=sys.stderr)
        return BAD_INPUT


def _usage() -> str:
    rows = "".join(f"  {name:10}{summary}\n" for name, summary in COMMANDS.items())
    return (
        f"usage: {_PROGRAM} COMMAND ...\n\nPlan, check and rehearse Amazon EKS clusters.\n\n"
        f"commands:\n{rows}\n`{_PROGRAM} COMMAND --help` says more."
    )


def _no_such_command(name: str | None) -> str:
    from difflib import get_close_matches

    if name is None:
        return ""
    meant = "".join(f" Did you mean `{close}`?" for close in get_close_matches(name, COMMANDS, n=1))
    return f"{name!r} is not a command.{meant}\n\n"
