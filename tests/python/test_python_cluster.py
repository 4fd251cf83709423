"""gprof_cuda.open with a Dask client."""

import os
import signal
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from foreign_samples import foreign_samples
from profiling import RECORDINGS, SOURCE


class PoolClient:
    """What `open` needs of a client, so that summaries cross processes even without Dask."""

    asynchronous = False

    def __init__(self, pool):
        self.pool = pool

    def map(self, task, items, key):
        return [self.pool.submit(task, item) for item in items]

    def cancel(self, futures):
        for future in futures:
            future.cancel()


@pytest.fixture(scope="module")
def pool_client(gprof_cuda):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        yield PoolClient(pool)


@pytest.fixture
def client(gprof_cuda, tmp_path):
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
            local_directory=tmp_path,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def assert_same_as_here(gprof_cuda, path, client):
    there, here = gprof_cuda.open(path, client), gprof_cuda.open(path)
    assert there.table_names == here.table_names
    for name in here.table_names:
        assert there.table(name).equals(here.table(name)), name
    assert (there.report(), there.html()) == (here.report(), here.html())


def test_a_summary_loses_nothing_on_its_way(gprof_cuda, pool_client, job):
    seeds = (SOURCE / "tests/fuzz/seeds").glob("*.[ct][sx][vt]")
    for path in (job, *RECORDINGS.glob("*.gprof"), *RECORDINGS.glob("gallery/host_*"), *seeds):
        assert_same_as_here(gprof_cuda, path, pool_client)


@foreign_samples("*.[gs][zq]*")
def test_nor_one_of_a_real_file(gprof_cuda, pool_client, path):
    assert_same_as_here(gprof_cuda, path, pool_client)


def test_a_damaged_rank_is_a_loss_as_in_the_command(
    gprof_cuda, pool_client, job, assert_as_command
):
    (job / "1.json").write_text((job / "1.json").read_text()[:3000])
    with pytest.warns(gprof_cuda.IncompleteTraceWarning):
        assert_as_command(gprof_cuda.open(job, pool_client))


def test_a_worker_must_see_the_same_files(gprof_cuda, pool_client, job):
    class ChangingClient(PoolClient):
        def map(self, *arguments, **options):
            (job / "0.json").unlink()
            return super().map(*arguments, **options)

    with pytest.raises(gprof_cuda.Error, match="a worker does not see the same"):
        gprof_cuda.open(job, ChangingClient(pool_client.pool))


def test_a_worker_is_killed_part_way(gprof_cuda, client, job, assert_as_command, tmp_path):
    from distributed import WorkerPlugin

    log = tmp_path / "summarised"
    killed = tmp_path / "killed"

    class DiesInItsSecondTask(WorkerPlugin):
        """Only one does. The summary that it holds by then is lost with it."""

        started = 0

        def transition(self, key, start, finish, **details):
            if finish != "executing":
                return
            with log.open("a") as lines:
                print(os.getpid(), key, file=lines)
            self.started += 1
            if self.started == 2:
                try:
                    killed.mkdir()
                except FileExistsError:
                    return
                os.kill(os.getpid(), signal.SIGKILL)

    client.register_plugin(DiesInItsSecondTask())
    assert_as_command(gprof_cuda.open(job, client))
    workers, tasks = zip(*(line.split() for line in log.read_text().splitlines()), strict=True)
    assert killed.exists()
    assert len(tasks) > len(set(tasks)) == 4
    assert len(set(workers) - {str(os.getpid())}) >= 2
