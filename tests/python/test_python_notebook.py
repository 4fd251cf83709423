"""The magics, in a real Jupyter kernel."""

import ast
import os
import signal
import sys
import time
from dataclasses import dataclass, field

import pytest

from profiling import HANG_SECONDS

jupyter_client = pytest.importorskip("jupyter_client")
pytest.importorskip("ipykernel")


@dataclass
class Outputs:
    status: str = ""
    printed: str = ""
    shown: list = field(default_factory=list)
    result: dict = field(default_factory=dict)


class Notebook:
    def __init__(self, manager):
        self.manager = manager
        self.client = manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(HANG_SECONDS)

    def run(self, cell, status="ok"):
        outputs = Outputs()

        def take(message):
            kind, content = message["msg_type"], message["content"]
            if kind == "stream":
                outputs.printed += content["text"]
                if "interrupt me" in content["text"]:
                    self.manager.interrupt_kernel()
            elif kind == "error":
                outputs.printed += "\n".join(content["traceback"])
            elif kind == "display_data":
                outputs.shown.append(content["data"])
            elif kind == "execute_result":
                outputs.result = content["data"]

        reply = self.client.execute_interactive(
            cell, output_hook=take, timeout=HANG_SECONDS, stop_on_error=False
        )
        assert reply["content"]["status"] == status, outputs.printed
        return outputs

    def value(self, expression):
        return ast.literal_eval(self.run(f"print(repr({expression}))").printed)


@pytest.fixture
def notebook(programs):
    (temporary := programs.folder / "tmp").mkdir()
    own = {"TMPDIR": str(temporary), "IPYTHONDIR": str(programs.folder / "ipython")}
    manager = jupyter_client.KernelManager(transport="ipc", ip=str(programs.folder / "k"))
    manager.kernel_spec.argv[0] = sys.executable
    manager.start_kernel(env=programs.environment | own, cwd=programs.folder)
    notebook = Notebook(manager)
    yield notebook
    notebook.client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_each_cell_has_its_own_report_and_the_notebooks_variables(notebook):
    assert notebook.run("%load_ext gprof_cuda").printed == ""
    notebook.run("from cuda_kernels import *\ncount = 20\nslow, fast = strided(8), strided(1)")
    notebook.run("for _ in range(7): empty()")

    first = notebook.run("%%gprof before\nfor last in range(count):\n    slow()\nlast + 1")
    assert first.result["text/plain"] == "20"
    (report,) = first.shown
    for form in ("text/html", "text/plain"):
        assert "read_strided" in report[form]
    assert notebook.value("before.losses") == []
    assert notebook.value("before.kernels()['launches'].to_pylist()") == [20]
    assert "uncoalesced-global" in notebook.value("before.findings()['rule'].to_pylist()")
    line = notebook.value("before.host_lines().sort_by([('launches', 'descending')]).to_pylist()")[
        0
    ]
    assert (line["file"], line["line"], line["source"], line["launches"]) == (
        "In[4]",
        3,
        "slow()",
        20,
    )

    notebook.run("%%gprof after\nfor _ in range(last): fast()")
    assert notebook.value("after.launches().num_rows") == 19
    assert notebook.value("after.kernels()['global_load_efficiency'].to_pylist()") == [1]
    assert "uncoalesced-global" not in notebook.value("after.findings()['rule'].to_pylist()")

    assert notebook.run("%%gprof unmeasured --mode trace\nstrided(4)();").result == {}
    assert "--mode trace" in notebook.value("unmeasured.not_measured()['reason'][0].as_py()")
    assert notebook.value("unmeasured.kernels()['global_load_efficiency'].to_pylist()") == [None]
    assert "uncoalesced-global" not in notebook.value("unmeasured.findings()['rule'].to_pylist()")


def test_errors_and_interrupts_are_the_cells_own(notebook):
    notebook.run("%load_ext gprof_cuda")
    failed = notebook.run("%%gprof\nfrom cuda_kernels import *\nempty()\n1 / 0", "error")
    assert "ZeroDivisionError" in failed.printed
    cell = "%%gprof\nimport time\nempty()\nprint('interrupt me', flush=True)\ntime.sleep(100)"
    assert "KeyboardInterrupt" in notebook.run(cell, "error").printed
    notebook.run("%%gprof 1st\nempty()", "error")
    notebook.run("%%gprof next\nstrided(8)()")
    assert notebook.value("next.kernels()['global_load_efficiency'].to_pylist()") == [1 / 8]


def test_once_cuda_has_started_it_says_what_to_do(notebook):
    notebook.run("import cuda_kernels\nran = False")
    assert "Restart the kernel" in notebook.run("%load_ext gprof_cuda").printed
    assert "Restart the kernel" in notebook.run("%%gprof\nran = True", "error").printed
    assert notebook.value("ran") is False


def test_programs_are_profiled_by_themselves(notebook, programs):
    notebook.run("%load_ext gprof_cuda")
    program = " ".join(map(str, programs.program("repeat 3 device")))
    assert "add_one" in notebook.run(f"%gprof --mode trace {program}").result["text/html"]
    assert notebook.value("_.kernels()['launches'].to_pylist()") == [3]
    assert "use %gprof PROGRAM" in notebook.run(f"%%gprof\n!{program}").printed
    notebook.run(f"!{programs.bin}/gprof-collect --mode trace -o {programs.trace} {program}")
    assert programs.report().launches() == {"add_one": 3}


def test_a_killed_kernel_leaves_nothing_behind(notebook, programs):
    notebook.run("%load_ext gprof_cuda\nimport os")
    notebook.run("%%gprof\nimport cuda_kernels\ncuda_kernels.empty()")
    (folder,) = programs.folder.glob("tmp/gprof-cuda-*")
    assert folder.stat().st_mode & 0o777 == 0o700
    os.kill(notebook.value("os.getpid()"), signal.SIGKILL)
    deadline = time.monotonic() + HANG_SECONDS
    while folder.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not folder.exists()
