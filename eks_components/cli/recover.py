"""`eks-components recover`."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from eks_components.cli.arguments import AsJson
from eks_components.cli.exit_codes import FINDING
from eks_components.errors import InputError

_BEFORE = """\
First make sure that the run is dead, and lift its lock: pulumi cancel --yes
Then wait until AWS has finished what it began."""
_AFTER = """\
Then run: pulumi refresh --yes --clear-pending-creates
Last, run the interrupted command again, with the same spec."""


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="What `pulumi stack export` wrote.")],
    since: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help="When the killed run began, in UTC unless it has an offset. With it, AWS is searched.",
        ),
    ] = None,
    delete: Annotated[bool, typer.Option("--delete", help="Delete what the search finds.")] = False,
    stack: Annotated[
        str | None, typer.Option(metavar="NAME", help="For --delete: the stack, if it is not selected.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """After a killed run, give the commands that remove what is half made.

    It changes nothing without --delete. Exit code 1: a search or a deletion left something for you to do.
    """
    from eks_components.rehearsal.exported import Export
    from eks_components.rehearsal.nouns import counted
    from eks_components.rehearsal.recovery import settling
    from eks_components.rehearsal.recovery.tasks import tasks_of

    if delete and not since:
        raise InputError("--delete: needs --since, so that nothing older than the killed run is deleted.")
    if stack and not delete:
        raise InputError("--stack: has no effect without --delete. Leave it out.")
    start = None if since is None else _past_time(since)
    export = Export.read(file)
    tasks = tasks_of(export)
    if delete and tasks:
        settling.check_is_current(export, stack)
    outcomes = settling.settle(tasks, start, delete) if start else []
    results = [str(each.result) for each in outcomes] or ["not searched"] * len(tasks)
    texts = [each.lines for each in outcomes] or [list(task.instructions()) for task in tasks]
    if as_json:
        rows = [
            {"operation": t.operation, "type": t.resource["type"], "urn": t.resource["urn"], "result": result}
            | {"message": "\n".join(lines)}
            for t, result, lines in zip(tasks, results, texts, strict=True)
        ]
        print(json.dumps({"pending": rows}, indent=2))
    elif tasks:
        print(f"{file}: {counted(len(tasks), 'pending operation')}", *(() if delete else [_BEFORE]), sep="\n")
        for task, lines in zip(tasks, texts, strict=True):
            print(f"\n{task.title}", *(f"  {line}" for line in lines), sep="\n")
        print(f"\n{_AFTER}")
    else:
        print(f"{file}: no pending operations, so nothing to recover. Run the interrupted command again.")
    if {"found", "unsettled"} & set(results):
        raise typer.Exit(FINDING)


def _past_time(text: str) -> datetime:
    from eks_components.rehearsal.recovery.settling import in_utc

    try:
        time = in_utc(datetime.fromisoformat(text))
    except ValueError:
        raise InputError(f"--since: {text!r} is not a time. Give one such as 2026-12-25T14:19.") from None
    if time > datetime.now(UTC):
        raise InputError(
            f"--since: {time} has not come yet. Give it in UTC, or add its offset, as in +02:00."
        )
    return time
