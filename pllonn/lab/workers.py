"""Independent jobs on any ``concurrent.futures`` executor."""

import _thread
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Hashable, Iterator, Mapping
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    wait,
)
from contextlib import contextmanager
from functools import partial
from itertools import islice
from multiprocessing import connection
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from pllonn.errors import ToolError, require_within

Key = TypeVar("Key", bound=Hashable)
Result = TypeVar("Result")

# Each job carries a copy of its network, so only this many are handed over at a time.
_IN_FLIGHT = 1024


class _Worker(threading.local):
    """What a worker process is doing."""

    in_job = False
    stopped = False


_worker = _Worker()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def shareable(engine_choices: Mapping[str, Any]) -> bool:
    """Whether each worker can open this engine for itself: a name, with no hardware or trace."""
    named = isinstance(engine_choices.get("name", "model"), str)
    return named and not any(map(engine_choices.get, ("port", "device", "vcd")))


def useful_workers(engine_choices: Mapping[str, Any]) -> int:
    return usable_cores() if shareable(engine_choices) else 1


@contextmanager
def process_pool(workers: int) -> Iterator[Executor | None]:
    """Worker processes that end with this one. One worker is this process itself: ``None``."""
    require_within("workers", workers, 1, 1024)
    if workers == 1:
        yield None
        return
    listener, stopper = multiprocessing.Pipe(duplex=False)
    stop = partial(stopper.send_bytes, b"stop")
    with (
        listener,
        stopper,
        _interrupt_deferred(stop),
        ProcessPoolExecutor(workers, initializer=_follow_parent, initargs=(listener,)) as pool,
    ):
        try:
            yield pool
        finally:
            stop()


@contextmanager
def _interrupt_deferred(stop: Callable[[], None]) -> Iterator[None]:
    """Make Ctrl-C call ``stop``, and raise it only on leaving.

    A pool can hang if a worker dies while futures are cancelled, or if an exception arrives while
    it holds a lock. So nothing is killed: the jobs are interrupted, and fail in the ordinary way.
    """
    in_main = threading.current_thread() is threading.main_thread()
    if not in_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    interrupted = False

    def note(*_: object) -> None:
        nonlocal interrupted
        if not interrupted:
            interrupted = True
            stop()

    signal.signal(signal.SIGINT, note)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if interrupted:
            raise KeyboardInterrupt


def as_finished(
    jobs: Mapping[Key, Callable[[], Result]], executor: Executor | None
) -> Generator[tuple[Key, Result], None, None]:
    """Each job's key and result, as it finishes. Jobs that are not begun are dropped on leaving."""
    if executor is None:
        yield from ((key, _on_one_thread(job)) for key, job in jobs.items())
        return
    waiting = iter(jobs.items())
    running: dict[Future[Result], Key] = {}
    try:
        while True:
            for key, job in islice(waiting, _IN_FLIGHT - len(running)):
                running[executor.submit(_on_one_thread, job)] = key
            if not running:
                return
            finished = wait(running, return_when=FIRST_COMPLETED).done
            # Good results go first, so that they are kept when another job has failed.
            for future in sorted(finished, key=lambda future: future.exception() is not None):
                yield running.pop(future), future.result()
    except BrokenExecutor as error:
        running.clear()  # The pool is failing them all, and trips over any that is cancelled.
        raise ToolError("a worker died, perhaps for want of memory; try fewer") from error
    finally:
        for future in running:
            future.cancel()


def _on_one_thread(job: Callable[[], Result]) -> Result:
    """BLAS threads would crowd the other workers, and their number changes rounding."""
    try:
        _worker.in_job = True
        if _worker.stopped:
            raise KeyboardInterrupt
        with threadpool_limits(1):
            return job()
    finally:
        _worker.in_job = False


def _follow_parent(listener: connection.Connection) -> None:
    """Give up all jobs on Ctrl-C or when told to, and do not outlive a parent that was killed."""

    def give_up(*_: object) -> None:
        _worker.stopped = True
        if _worker.in_job:
            _worker.in_job = False
            raise KeyboardInterrupt

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            connection.wait([listener, parent.sentinel])
            _thread.interrupt_main()
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, give_up)
    threading.Thread(target=watch, daemon=True).start()
