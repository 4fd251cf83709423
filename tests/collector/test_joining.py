"""Each rank appends its own parts to the job's trace, and looks at no other rank's."""

import os
import signal
import stat
import subprocess

import pytest

from job_costs import run_job, strace_works
from profiling import Profiler, finish, sums
from replays import wait_until

pytestmark = pytest.mark.stand_in
needs_strace = pytest.mark.skipif(not strace_works(), reason="needs strace")


def rank_of(gprof, rank, ranks, script='exec "$@"', mode="trace"):
    job = [f"SLURM_PROCID={rank}", f"SLURM_STEP_NUM_TASKS={ranks}", "SLURM_STEP_ID=0"]
    program = ["sh", "-c", script, "sh", *gprof.program(f"repeat {rank + 1} device")]
    return ["env", *job, *gprof.collector("--mode", mode), *program]


def start_waiting(gprof, rank, ranks, prefix=()):
    command = rank_of(gprof, rank, ranks, '"$@"; read -r _; exit 0')
    process = gprof.start([*prefix, *command], stdin=subprocess.PIPE)
    assert process.stdout.readline() == sums(rank + 1)
    return process


@needs_strace
@pytest.mark.parametrize("together", [True, False], ids=["at once", "one after another"])
def test_a_rank_of_many_does_no_more_than_one_of_few(gprof, together):
    most = []
    for ranks in (3, 9):
        job = Profiler(gprof.bin.parent, gprof.folder / f"{ranks}-ranks", on_gpu=False)
        job.folder.mkdir()
        costs = run_job(job, ranks, together)
        assert sum(cost.summaries for cost in costs) == 1
        assert os.listdir(job.folder) == [job.trace.name]
        report = job.report()
        assert (report["complete"], report.launches()) == (True, {"add_one": 20 * ranks})
        most.append([max(cost.opens for cost in costs), max(cost.listed for cost in costs)])
    assert most[1][0] <= 20
    assert most[1][1] <= most[0][1] + 10


def test_the_last_rank_on_a_host_takes_in_what_a_killed_one_left(gprof):
    ranks = [start_waiting(gprof, rank, 3) for rank in range(3)]
    wait_until(lambda: gprof.report().launches() == {"add_one": 6})
    os.killpg(ranks[1].pid, signal.SIGKILL)
    endings = [finish(ranks[rank]) for rank in (1, 0, 2)]
    assert [each.status for each in endings] == [-signal.SIGKILL, 0, 125]
    assert ["Full report" in each.stderr for each in endings] == [False, False, True]
    assert os.listdir(gprof.folder) == [gprof.trace.name]
    assert gprof.report().launches() == {"add_one": 6}


def test_a_rank_that_still_runs_on_another_host_is_the_last(gprof):
    elsewhere = ["unshare", "--map-root-user", "--uts", "sh", "-c", 'hostname far; exec "$@"', "sh"]
    if gprof.run(*elsewhere, "hostname").stdout != "far\n":
        pytest.skip("needs a host name of its own")
    far = start_waiting(gprof, 0, 2, elsewhere)
    assert "Full report" not in gprof.run(*rank_of(gprof, 1, 2)).stderr
    assert "Full report" in finish(far).stderr
    assert os.listdir(gprof.folder) == [gprof.trace.name]
    assert (gprof.report()["complete"], gprof.report().launches()) == (True, {"add_one": 3})


@needs_strace
@pytest.mark.parametrize("call", ["ftruncate", "write", "fdatasync"])
def test_a_rank_may_be_killed_at_each_step_of_its_turn(gprof, call):
    for step in range(1, 100):
        gprof.trace = gprof.folder / f"{step}.gprof"
        assert gprof.run(*rank_of(gprof, 0, 3)).status == 0
        kill = ["strace", "-qq", "-P", gprof.trace, "-e", f"inject={call}:signal=KILL:when={step}"]
        victim = gprof.run(*kill, *rank_of(gprof, 1, 3))
        if victim.status == 0:
            break
        launches = 1 + 2 * (victim.stdout == sums(2))
        assert gprof.report().launches() == {"add_one": launches}
        gprof.trace.with_suffix(".gprof.lock").rmdir()  # as the next rank would, after 30 s
        assert "so this job writes" not in gprof.run(*rank_of(gprof, 2, 3)).stderr
        report = gprof.report()
        assert report.launches() == {"add_one": launches + 3}
        assert report["complete"] == (launches == 3)
        assert not gprof.trace.with_suffix(".gprof.parts").exists()
    assert 1 < step < 99


def without_locks(gprof):
    gprof.environment["LD_PRELOAD"] = str(gprof.test_bin / "libno_locks.so")


def test_a_file_system_may_have_no_locks(gprof):
    without_locks(gprof)
    ranks = [start_waiting(gprof, rank, 2) for rank in range(2)]
    assert ["Full report" in finish(each).stderr for each in ranks] == [False, True]
    assert os.listdir(gprof.folder) == [gprof.trace.name]
    assert (gprof.report()["complete"], gprof.report().launches()) == (True, {"add_one": 3})


@pytest.mark.parametrize("has_locks", [True, False])
def test_a_rank_does_not_replay_on_a_gpu_that_another_is_using(gprof, has_locks):
    if not has_locks:
        without_locks(gprof)
    gprof.options = ["--budget", 2]
    server = gprof.start(rank_of(gprof, 0, 2, 'exec "$1" serves'))
    assert server.stdout.readline() == "serving\n"
    wait_until(lambda: gprof.report().launches())
    assert gprof.run(*rank_of(gprof, 1, 2, mode="auto")).status == 0
    os.kill(server.pid, signal.SIGTERM)
    finish(server)
    assert gprof.report().skips("add_one")["source"] == "gpu-busy"


def test_a_private_part_makes_the_trace_private_even_to_those_who_have_it_open(gprof):
    old_umask = os.umask(0o022)
    process = start_waiting(gprof, 0, 2)
    os.umask(old_umask)
    wait_until(lambda: list(gprof.folder.rglob("*.process.done")))
    next(gprof.folder.rglob("*.process.done")).chmod(0o600)
    with gprof.trace.open("rb") as onlooker:
        before = onlooker.read()
        assert "1 of the job's ranks" in finish(process).stderr
        onlooker.seek(0)
        assert onlooker.read() == before
    assert stat.S_IMODE(gprof.trace.stat().st_mode) == 0o600
    assert gprof.report().launches() == {"add_one": 1}
