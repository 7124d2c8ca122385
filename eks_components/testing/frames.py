"""Tracebacks that show the program, and not the machinery that ran it."""

import traceback
from types import FrameType, TracebackType

from eks_components.errors import InputError

_MACHINERY = ("asyncio", "concurrent", "contextlib", "importlib", "runpy", "threading", "pulumi")
_RUNNERS = ("eks_components.testing", "eks_components.internals")
# A refusal says all there is to say. Where in the library it was raised is of no use.
_REFUSERS = ("eks_components", "pydantic")


def without_machinery(error: BaseException) -> BaseException:
    """The same error. It and those behind it keep only the frames that a reader can act on."""
    waiting, seen = [error], set()
    while waiting:
        if id(each := waiting.pop()) in seen:
            continue
        seen.add(id(each))
        hidden = (*_MACHINERY, *(_REFUSERS if isinstance(each, InputError) else _RUNNERS))
        each.__traceback__ = _only_outside(each.__traceback__, hidden)
        waiting += filter(None, (each.__cause__, each.__context__))
    return error


def _only_outside(first: TracebackType | None, packages: tuple[str, ...]) -> TracebackType | None:
    entries = []
    while first:
        entries.append(first)
        first = first.tb_next
    kept = None
    for entry in reversed(entries):
        if not _is_in(entry.tb_frame, packages):
            kept = TracebackType(kept, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return kept


def _is_in(frame: FrameType, packages: tuple[str, ...]) -> bool:
    module = f"{frame.f_globals.get('__name__')}."
    return module.startswith(tuple(f"{package}." for package in packages))


def as_text(error: BaseException) -> str:
    """As Python prints it, for a command that ran the user's code."""
    error.__traceback__ = _only_outside(error.__traceback__, ("eks_components.cli",))
    return "".join(traceback.format_exception(without_machinery(error))).rstrip()
