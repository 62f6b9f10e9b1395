"""End every fault with one message and its own exit status, so that none reads as a verdict."""

from __future__ import annotations

import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import typer
from typer.core import TyperGroup

from rlproof.cli.terminal import complain
from rlproof.errors import InternalError
from rlproof.packages import CHECKING, require_ours

BAD_INPUT, INTERNAL_ERROR = 2, 4
INTERRUPTED, CLOSED_PIPE, TERMINATED = 130, 141, 143  # As a shell reports these signals.
_RUN_ALGORITHMS = ("solve", "train")
_REPEAT_SECONDS = 5  # Long enough to stop the workers and remove a draft.


class _Terminated(BaseException):
    """SIGTERM, as an exception, so that workers stop and drafts are removed."""


class GuardedGroup(TyperGroup):
    """Left to itself, Typer exits with 1 on a closed pipe or a crash, which means "refuted"."""

    def make_context(self, *args: Any, **options: Any) -> Any:
        with _guarded():
            return super().make_context(*args, **options)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, *rest = super().resolve_command(ctx, args)
        if not ctx.resilient_parsing:
            require_ours(*CHECKING, *(["algos"] if name in _RUN_ALGORITHMS else []))
        return name, *rest

    def invoke(self, ctx: Any) -> Any:
        with _guarded():
            return super().invoke(ctx)


@contextmanager
def _guarded() -> Iterator[None]:
    try:
        with _stoppable():
            try:
                yield
            finally:
                sys.stdout.flush()
    except (typer.Exit, typer.Abort, typer.TyperException):
        raise
    except (Exception, KeyboardInterrupt, _Terminated) as error:
        message, status = _explained(error)
        if os.environ.get("RLPROOF_TRACEBACK"):
            traceback.print_exception(error)
        with suppress(OSError):
            complain(message)
        if isinstance(error, OSError):
            _drop_unwritten_output()
        raise typer.Exit(status) from error


def _explained(error: BaseException) -> tuple[str, int]:
    match error:
        case KeyboardInterrupt():
            return "interrupted", INTERRUPTED
        case _Terminated():
            return "terminated", TERMINATED
        case BrokenPipeError():
            return "the output was closed before all of it was written", CLOSED_PIPE
        case ValueError():
            return str(error), BAD_INPUT
        case OSError(strerror=str(cause)):
            return f"{error.filename or 'cannot write the output'}: {cause}", BAD_INPUT
        case MemoryError():
            return "out of memory; try fewer --jobs, or fewer targets at once", INTERNAL_ERROR
    return f"internal error: {InternalError.at('', error)}", INTERNAL_ERROR


@contextmanager
def _stoppable() -> Iterator[None]:
    """Turn Ctrl-C and SIGTERM into exceptions that nothing can swallow.

    Python drops an exception that is raised in a finaliser, and a library may catch it or report
    it as another. So the signal repeats until the command has unwound.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    stops: list[BaseException] = []
    unwound = threading.Event()

    def stop(number: int, _: object) -> None:
        if not stops:
            threading.Thread(target=repeat, args=[number], daemon=True).start()
        stops.append(KeyboardInterrupt() if number == signal.SIGINT else _Terminated())
        if not unwound.is_set():
            raise stops[-1]

    def repeat(number: int) -> None:
        while not unwound.wait(_REPEAT_SECONDS):
            signal.raise_signal(number)

    def unraisable(report: Any) -> None:
        if report.exc_value not in stops:
            usual_hook(report)

    heeded = (n for n in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(n) != signal.SIG_IGN)
    handlers = {number: signal.signal(number, stop) for number in heeded}
    usual_hook, sys.unraisablehook = sys.unraisablehook, unraisable
    try:
        yield
    finally:
        unwound.set()
        sys.unraisablehook = usual_hook
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if stops:
            raise stops[0]


def _drop_unwritten_output() -> None:
    """Python flushes again as it exits, and a second failure would replace the exit status."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
