"""Dask as an executor. Needs the ``dask`` extra."""

import logging
import signal
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any

from distributed import Client, Nanny, Scheduler, Security, SpecCluster, Worker

from pllonn.errors import InputError, ToolError, require_within


class _WithoutHttp:
    """Dask serves HTTP without credentials even with its dashboard off, and has no switch."""

    def start_http_server(self, *args: Any, **kwargs: Any) -> None:
        pass


class _Scheduler(_WithoutHttp, Scheduler):
    pass


class _Worker(_WithoutHttp, Worker):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # On Ctrl-C the parent closes the cluster, and a worker would only add a traceback.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        super().__init__(*args, **kwargs)


@contextmanager
def private_cluster(workers: int) -> Iterator[Executor]:
    """A cluster on this machine that admits only the holders of a key made for it."""
    require_within("workers", workers, 1, 1024)
    security = Security.temporary()
    network = {"host": "127.0.0.1", "protocol": "tls://", "security": security}
    scheduler = {"cls": _Scheduler, "options": network | {"port": 0, "dashboard": False}}
    worker = network | {"worker_class": _Worker, "nthreads": 1, "silence_logs": logging.ERROR}
    # Workers import from their scratch folder, whose usual place is shared by all users.
    with TemporaryDirectory(prefix="pllonn-dask-") as scratch:
        nanny = {"cls": Nanny, "options": worker | {"local_directory": scratch}}
        nannies = dict.fromkeys(range(workers), nanny)
        with (
            SpecCluster(nannies, scheduler, security=security, silence_logs=logging.ERROR) as ours,
            Client(ours) as client,
        ):
            yield client.get_executor()


@contextmanager
def running_cluster(address: str) -> Iterator[Executor]:
    """The cluster of a scheduler that is running, with the credentials in Dask's configuration."""
    try:
        client = Client(address)
    except (ValueError, TypeError) as error:
        raise InputError(f"{address}: cannot be used as a Dask scheduler: {error}") from error
    except (OSError, RuntimeError) as error:
        raise ToolError(f"{address}: cannot connect to a Dask scheduler: {error}") from error
    with client:
        yield client.get_executor()
