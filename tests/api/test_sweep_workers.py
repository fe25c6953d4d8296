"""Sweeps in other processes: Ctrl-C, and Dask clusters that these tests start."""

import os
import signal
import subprocess
import sys
import time

import pytest

from pllonn import random_patterns, train

PLLONN = (sys.executable, "-c", "from pllonn.scripts.cli import main; main()")


@pytest.fixture
def command(tmp_path):
    train(random_patterns(3, 24, 0), rule="hebb").save(net := tmp_path / "net.npz")
    return ("sweep", str(net), "--trials", "5")


@pytest.mark.slow
@pytest.mark.parametrize("send", [os.killpg, os.kill], ids=["all processes", "parent only"])
def test_ctrl_c_ends_a_sweep_in_the_middle_of_long_jobs(cli, command, tmp_path, send):
    arguments = (*command, "-o", str(tmp_path / "out"), "--workers", "2", "--vary")
    journal = tmp_path / "out/sweep.jsonl"
    with subprocess.Popen(
        [*PLLONN, *arguments, "periods=2,3,900000:900500:1"],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            deadline = time.monotonic() + 120
            while not (journal.exists() and journal.read_text().count("batch") == 2):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.02)
            send(process.pid, signal.SIGINT)
            assert process.communicate(timeout=60)[1].strip() == "Aborted!"
        finally:
            process.kill()
    assert cli.json(*arguments, "periods=2,3,4")["resumed"] == 10


@pytest.mark.slow
def test_the_dask_cluster_listens_only_for_holders_of_its_key(cli, command, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    import psutil

    from pllonn.scripts.commands import sweep as module

    def listening():
        family = [me := psutil.Process(), *me.children(recursive=True)]
        sockets = [each for process in family for each in process.net_connections()]
        return {f"tls://{s.laddr.ip}:{s.laddr.port}" for s in sockets if s.status == "LISTEN"}

    def inspect_then_sweep(*args, **kwargs):
        cluster = distributed.get_client().cluster
        ours = {cluster.scheduler_address, *cluster.scheduler.workers}
        assert listening() - before == ours | {nanny.address for nanny in cluster.workers.values()}
        with pytest.raises((OSError, RuntimeError)):
            distributed.Client(
                cluster.scheduler_address, security=distributed.Security.temporary(), timeout=1
            )
        return sweep(*args, **kwargs)

    arguments = (*command, "--vary", "flip=0.1,0.4", "--workers", 1, "-o")
    alone = cli.json(*arguments, tmp_path / "alone")
    before, sweep = listening(), module.sweep
    monkeypatch.setattr(module, "sweep", inspect_then_sweep)
    assert cli.json(*arguments, tmp_path / "dask", "--dask") == alone


def test_a_running_scheduler_is_used_and_left_running(cli, command, tmp_path):
    distributed = pytest.importorskip("distributed")
    arguments = (*command, "--vary", "flip=0.1,0.4", "-o")
    alone = cli.json(*arguments, tmp_path / "alone", "--workers", 1)
    with distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp://", dashboard_address="127.0.0.1:0"
    ) as cluster:
        scheduler = ("--scheduler", cluster.scheduler_address)
        assert cli.json(*arguments, tmp_path / "dask", *scheduler) == alone
        assert cluster.scheduler.n_tasks and cluster.scheduler.status.name == "running"
        assert "no --workers" in cli.error(*arguments, tmp_path / "x", *scheduler, "--workers", 2)
