import json
import os
import re
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.cluster.nodes import Cluster, free_port, kill_tree
from tests.support import LOG, SCRIPT, living, repro, triage, wait_until, write_entry
from triage.kb.load import KnowledgeBase
from triage.settings import load_settings
from triage.verify.plan import whole_plans
from triage.verify.ray import client
from triage.verify.runner import run_plans

SHOW = "import os, uuid\nprint('gpus', [os.environ['CUDA_VISIBLE_DEVICES']], 'run', uuid.uuid4())\n"


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    """Two workers. One declares GPUs, which Ray takes on trust, and has a stand-in for nvidia-smi."""
    folder = tmp_path_factory.mktemp("pool")
    (folder / "team").mkdir()
    (folder / "nvidia-smi").write_text("#!/bin/sh\necho GPU-a\necho GPU-b\n")
    (folder / "nvidia-smi").chmod(0o755)
    common = {"TRIAGE_KB": folder / "team", "TRIAGE_PYTHON": sys.executable}
    with Cluster() as cluster:
        cluster.team = folder / "team"
        with_gpus = {"PATH": f"{folder}:{os.environ['PATH']}", "CUDA_VISIBLE_DEVICES": "0,1"}
        cluster.workers = [
            cluster.add_worker(cpus=2, gpus=2, TRIAGE_CACHE_DIR=folder / "a", **common, **with_gpus),
            cluster.add_worker(TRIAGE_CACHE_DIR=folder / "b", **common),
        ]
        yield cluster


def send(pool, *names, **settings):
    chosen = load_settings(runner=pool.address, fresh=True, **settings)
    kb = KnowledgeBase([pool.team])
    return list(run_plans([plan for name in names for plan in whole_plans(kb.entry(name), "auto")], kb, chosen))


def napping(seconds):
    marker = f"{seconds}.{uuid.uuid4().int % 10**9}"
    return marker, f"import subprocess\nsubprocess.run(['sleep', '{marker}'])\n"


def wake(marker):
    for process in living(marker):
        process.kill()


def held_until(marker, work, reached):
    """Run `work` in the background, keep its repros asleep until `reached`, then wake each one that starts."""
    with ThreadPoolExecutor() as threads:
        futures = [threads.submit(job) for job in work]
        try:
            wait_until(reached)
        finally:
            wait_until(lambda: wake(marker) or all(future.done() for future in futures))
        return [future.result() for future in futures]


def test_the_command_line_verifies_on_the_cluster(pool):
    write_entry(pool.team)
    done = triage("explain", "-", "--json", "--kb", pool.team, "--runner", pool.address, stdin=LOG)
    assert json.loads(done.stdout)["matches"][0]["fixes"][0]["status"] == "verified", done.stdout


def test_gpu_repros_run_side_by_side_on_one_gpu_each_and_cpu_repros_see_none(pool):
    marker, nap = napping(600)
    for name, device in (("first", "cuda"), ("second", "either"), ("third", "cpu")):
        write_entry(pool.team, name, run=repro(device), script=f"{SHOW}{nap}# {name}\n{SCRIPT}")
    work = [lambda: send(pool, "first", "second")]
    [results] = held_until(marker, work, lambda: len(living(marker)) == 2)
    [third] = held_until(marker, [lambda: send(pool, "third")[0]], lambda: True)
    seen = [re.search(r"gpus (\S+)", result.output)[1] for result in (*results, third)]
    assert (sorted(seen[:2]), seen[2]) == (["['0']", "['1']"], "['']")


def test_identical_plans_in_flight_run_once(pool):
    write_entry(pool.team, "shared", script=f"{SHOW}import time\ntime.sleep(2)\n{SCRIPT}")
    results = send(pool, "shared", "shared", "shared")
    assert {result.fix(0).status for result in results} == {"verified"}
    assert len({result.output for result in results}) == 1


def test_no_suitable_node_is_not_run(pool):
    write_entry(pool.team, "wide", run=repro("cuda", "gpus = 4"))
    [result] = send(pool, "wide", runner_deadline=1)
    assert (result.status, result.no_gpu) == ("not-run", True)


def test_the_deadline_stops_a_repro(pool):
    marker, nap = napping(600)
    write_entry(pool.team, "slow", script=nap + SCRIPT)
    [result] = send(pool, "slow", runner_deadline=4)
    assert "did not finish it within 4 s" in result.detail
    wait_until(lambda: not living(marker))


def test_a_worker_of_another_release_is_not_run(pool, monkeypatch):
    write_entry(pool.team)
    monkeypatch.setattr(client, "VERSION", "0.0.0")
    [result] = send(pool, "single-quotes")
    assert result.status == "not-run"
    assert "this is 0.0.0" in result.detail


def test_a_job_whose_worker_is_killed_twice_is_given_up(pool):
    marker, nap = napping(600)
    write_entry(pool.team, "doomed", script=nap + SCRIPT)
    with ThreadPoolExecutor() as threads:
        future = threads.submit(send, pool, "doomed")
        for _ in range(2):
            [sleeper] = wait_until(lambda: living(marker))
            next(parent for parent in sleeper.parents() if parent.cmdline()[0].startswith("ray::")).kill()
            wait_until(lambda: sleeper not in living(marker))  # noqa: B023
        assert "died" in future.result()[0].detail


def test_a_job_survives_its_node(pool):
    """Last of the tests that use the pool, which is a node short afterwards."""
    marker, nap = napping(600)
    write_entry(pool.team, "moved", script=nap + SCRIPT)

    def node_killed():
        for sleeper in living(marker):
            [node] = [node for node in pool.workers if psutil.Process(node.pid) in sleeper.parents()]
            kill_tree(node)
            return True
        return False

    [[result]] = held_until(marker, [lambda: send(pool, "moved")], node_killed)
    assert result.fix(0).status == "verified"
    assert [node.poll() is None for node in pool.workers].count(True) == 1


def test_an_unreachable_cluster_is_not_run(team):
    write_entry(team)
    done = triage("explain", "-", "--json", "--kb", team, "--runner", f"ray://127.0.0.1:{free_port()}", stdin=LOG)
    [fix] = json.loads(done.stdout)["matches"][0]["fixes"]
    assert fix["status"] == "not-run"
    assert "out of reach" in fix["detail"]
