"""Running a task's commands, with the AWS CLI."""

import re
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any, Literal

from eks_components.components.actions.aws_cli import AwsCli, AwsFailure
from eks_components.errors import InputError
from eks_components.rehearsal.exported import Export
from eks_components.rehearsal.recovery.recipe import Command, Recipe
from eks_components.rehearsal.recovery.tasks import Task

SECONDS = 3600
"""For one resource. A cluster has to finish starting before it can be deleted."""

_NOT_FOUND = re.compile(r"\([\w.]*(NotFound|NoSuchEntity|NonExistentQueue|\.Unknown)\w*\)")
_FIRST_IN_MILLISECONDS = 1e11


@dataclass(frozen=True)
class Outcome:
    result: Literal["nothing", "found", "deleted", "unsettled"]
    lines: list[str]


def check_is_current(export: Export, stack: str | None) -> None:
    """What a later run has made would look half made to an older export."""
    command = ["pulumi", "stack", "export", "--non-interactive", *([f"--stack={stack}"] if stack else ())]
    try:
        done = subprocess.run(command, input=b"", capture_output=True, timeout=300)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"--delete: cannot run `pulumi stack export`: {error}.") from None
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip()
        raise InputError(f"--delete: cannot read the stack: {reason}\nRun it in the project, with --stack.")
    if _contents(Export.parse("`pulumi stack export`", done.stdout)) != _contents(export):
        raise InputError(
            f"{export.name}: is not the stack's present state. Export it again, or give --stack."
        )


def _contents(export: Export) -> list[tuple[str, str]]:
    pending = [(resource["urn"], operation) for operation, resource in export.pending]
    return sorted([(each["urn"], each.get("id", "")) for each in export.resources] + pending)


def settle(tasks: Sequence[Task], since: datetime, delete: bool) -> list[Outcome]:
    """Pulumi ran them side by side, so none depends on another."""
    for task in {str((task.login, task.account)): task for task in tasks if task.recipe}.values():
        _check_account(task)
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(partial(_settle, since=since, delete=delete), tasks))


def _check_account(task: Task) -> None:
    if "region" not in task.login:
        raise InputError(f"{task.title}: the state does not give its region. Run the commands yourself.")
    try:
        account = AwsCli(task.login, 60)("sts", "get-caller-identity")["Account"]
    except AwsFailure as error:
        raise InputError(f"Cannot sign in to AWS: {error}") from None
    if task.account not in (None, account):
        raise InputError(f"The stack is in account {task.account}, but you are signed in to {account}.")


def _settle(task: Task, since: datetime, delete: bool) -> Outcome:
    if not (recipe := task.recipe):
        return Outcome("unsettled" if task.is_manual else "nothing", [task.remark])
    try:
        cli = AwsCli(task.login, SECONDS)
        found = _search(cli, recipe)
        strays = [id_ for id_, made in found.items() if made is None or made >= since]
        if not strays:
            older = f"{', '.join(found)} is older than the run, and stays" if found else "AWS never made it"
            return Outcome("nothing", [f"Nothing to delete: {older}."])
        if len(strays) > 1:
            return Outcome("unsettled", [f"It is one of {', '.join(strays)}. Choose.", *task.instructions()])
        if not delete:
            commands = [f"  {task.shell(command, strays[0])}" for command in recipe.delete]
            return Outcome("found", [f"Found {strays[0]}. Delete it. {recipe.caution}".strip(), *commands])
        for command in recipe.delete:
            _run(cli, command, strays[0])
    except AwsFailure as error:
        return Outcome("unsettled", str(error).splitlines())
    return Outcome("deleted", [f"Deleted {strays[0]}."])


def _search(cli: AwsCli, recipe: Recipe) -> dict[str, datetime | None]:
    """When each match was made, by its id."""
    ids = _run(cli, recipe.among, "") if recipe.among else [recipe.exact]
    return {id_ or row[0]: _time(*row[1:]) for id_ in ids for row in _run(cli, recipe.look, id_)}


def _run(cli: AwsCli, command: Command, id_: str) -> Any:
    try:
        return cli(*command.arguments(id_)) or []
    except AwsFailure as error:
        if command.may_fail or _NOT_FOUND.search(str(error)):
            return []
        raise


def _time(value: Any = None) -> datetime | None:
    """Services, and the versions of the CLI, write times in different ways."""
    if value is None:
        return None
    if re.fullmatch(r"[\d.]+", str(value)):
        number = float(value)
        return datetime.fromtimestamp(number / 1000 if number > _FIRST_IN_MILLISECONDS else number, UTC)
    return in_utc(datetime.fromisoformat(value))


def in_utc(time: datetime) -> datetime:
    return time if time.tzinfo else time.replace(tzinfo=UTC)
