"""Progress of long calls."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_callback: ContextVar[Callable[[float], object]] = ContextVar("callback", default=lambda fraction: None)


@contextmanager
def progress(callback: Callable[[float], object]) -> Iterator[None]:
    """Calls `callback` up to ten times a second with the fraction that is done of this thread's present call.

    An exception from it stops that call, as Ctrl-C does.
    """
    token = _callback.set(callback)
    try:
        yield
    finally:
        _callback.reset(token)


def report(fraction: float) -> None:
    """Called from Rust."""
    _callback.get()(fraction)
