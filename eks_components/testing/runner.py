"""Runs a Pulumi program to its end, and leaves no trace in the SDK's global state."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any

from pulumi.runtime import Settings, run_in_stack, set_all_config

from eks_components.errors import InputError
from eks_components.internals import restoring_sdk_state
from eks_components.testing.frames import without_machinery
from eks_components.testing.mocks import Mocks
from eks_components.testing.monitor import Monitor
from eks_components.testing.result import Plan

Program = Callable[[], Any]


@dataclass(frozen=True)
class Deployment:
    project: str
    stack: str
    config: Mapping[str, str]
    root_directory: str
    mocks: Mocks


class _Loop(asyncio.SelectorEventLoop):
    """Answers the SDK's calls to the engine in place. Its thread pool would make the order random."""

    def run_in_executor(self, executor: Any, func: Callable[..., Any], *args: Any) -> Any:  # type: ignore[override]
        async def call() -> Any:
            result = func(*args)
            return await result if inspect.iscoroutine(result) else result

        return self.create_task(call())


def run(program: Program, deployment: Deployment) -> Plan:
    """A thread of its own gives the program a new event loop, whatever the caller's is doing."""
    __tracebackhide__ = True
    outcome: Future[Plan] = Future()

    def work() -> None:
        try:
            with restoring_sdk_state(), asyncio.Runner(loop_factory=_Loop) as runner:
                # One failure reaches every output downstream. It is raised once, below.
                runner.get_loop().set_exception_handler(lambda _loop, _context: None)
                asyncio.set_event_loop(runner.get_loop())
                result = runner.run(_deploy(program, deployment))
            outcome.set_result(result)
        except BaseException as error:
            outcome.set_exception(without_machinery(_input_error_behind(error) or error))

    threading.Thread(target=contextvars.Context().run, args=(work,), daemon=True).start()
    if failure := outcome.exception():
        raise failure  # `result` would add frames of its own.
    return outcome.result()


async def _deploy(program: Program, deployment: Deployment) -> Plan:
    monitor = Monitor(deployment.mocks)
    Settings(  # Its properties are context variables, so making one configures this task.
        project=deployment.project,
        stack=deployment.stack,
        monitor=monitor,
        engine=monitor,
        dry_run=deployment.mocks.preview,
        organization="organization",
        root_directory=deployment.root_directory,
    )
    monitor.callbacks.install()
    set_all_config(dict(deployment.config), [])

    async def main() -> None:
        if inspect.iscoroutine(result := program()):
            await result

    await run_in_stack(main)
    for _ in range(10):  # The SDK does not wait for messages that are logged against a resource.
        await asyncio.sleep(0)
    if monitor.errors:
        raise InputError("\n".join(monitor.errors))
    return replace(monitor.result(), config=deployment.config, subnets=deployment.mocks.account.subnets)


def _input_error_behind(error: BaseException | None) -> InputError | None:
    """The SDK chains the first failure behind those that it caused."""
    seen = set()
    while error is not None and id(error) not in seen:
        if isinstance(error, InputError):
            return error
        seen.add(id(error))
        error = error.__cause__
    return None
