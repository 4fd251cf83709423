"""Uses what scripts/package made in a root with glibc 2.28, Python and nothing else.

It takes minutes, so it runs only where GPROF_PACKAGES names build-package/packages. It needs
micromamba and bubblewrap. The driver is the stand-in, built with the packages' own toolchain.
"""

import json
import os
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest

from profiling import SOURCE, Report

PACKAGES = Path(os.environ.get("GPROF_PACKAGES", "")).resolve()
TOOLCHAIN = PACKAGES.parent / "toolchain"
TOOLS = {page.name.removesuffix(".1.in") for page in SOURCE.glob("packaging/manual/*.1.in")}
TOOLS -= {"gprof-gui"}
STAND_IN = "/test-bin/stand-in"
GLIBC = "import os; print(os.confstr('CS_GNU_LIBC_VERSION'))"
pytestmark = pytest.mark.skipif("GPROF_PACKAGES" not in os.environ, reason="needs GPROF_PACKAGES")


def run(*words):
    subprocess.run([str(word) for word in words], check=True)


def only(folder, pattern):
    (path,) = folder.glob(pattern)
    return path


class Root:
    def __init__(self, folder):
        self.folder = folder
        self.python = PACKAGES.parent / "old-root/python"
        self.test_bin = PACKAGES.parent / "old-root/build/test-bin"
        self.libraries = folder / "lib64"
        system = only(TOOLCHAIN, "*-conda-linux-gnu")
        shutil.copytree(system / "sysroot/lib64", self.libraries, symlinks=True)
        for name in "libgcc_s.so.1", "libstdc++.so.6":  # the second for the stand-in alone
            shutil.copy(system / "lib" / name, self.libraries)
        shutil.copy(only(PACKAGES, "*.whl"), folder)

    def run(self, *command, **environment):
        sandbox = ["--unshare-net", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
        sandbox += ["--ro-bind", self.libraries, "/lib64", "--symlink", "lib64", "/lib"]
        sandbox += ["--bind", self.folder, self.folder, "--chdir", self.folder]
        sandbox += ["--ro-bind", self.python, "/python", "--ro-bind", self.test_bin, "/test-bin"]
        words = [shutil.which("bwrap"), *map(str, [*sandbox, *command])]
        return subprocess.run(words, env=environment, capture_output=True, text=True)

    def output(self, *command, **environment):
        done = self.run(*command, **environment)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def pip_install(self, name, extra="", *others):
        """Into a new virtual environment, whose commands it gives."""
        wanted = [f"{only(self.folder, '*.whl')}{extra}", *others]
        wheels = self.folder / "wheels"
        run(self.python / "bin/python", "-m", "pip", "download", "--quiet", "-d", wheels, *wanted)
        commands = self.folder / name / "bin"
        self.output("/python/bin/python", "-m", "venv", commands.parent)
        self.output(commands / "pip", "install", "--no-index", "--find-links", wheels, *wanted)
        return commands


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = Root(tmp_path_factory.mktemp("root"))
    if not root.python.exists():
        run("micromamba", "create", "-qyp", root.python, "-c", "conda-forge", "python=3.12", "pip")
    build = root.test_bin.parent
    options = ["--toolchain", SOURCE / "cmake/Glibc228.cmake", f"-DGPROF_TOOLCHAIN={TOOLCHAIN}"]
    options += ["-DCMAKE_BUILD_TYPE=None", "-DGPROF_GUI=OFF", "-DCMAKE_UNITY_BUILD=ON"]
    run("cmake", "-S", SOURCE, "-B", build, "-G", "Ninja", *options)
    run("cmake", "--build", build, "--target", "scenarios")
    assert root.output("/python/bin/python", "-c", GLIBC) == "glibc 2.28\n"
    yield root
    shutil.rmtree(root.folder)


@pytest.fixture(scope="module")
def wheel(root):
    return root.pip_install("plain")


@pytest.fixture(scope="module")
def tarball(root):
    run("tar", "xf", only(PACKAGES, "*.tar.gz"), "-C", root.folder)
    return only(root.folder, "gprof-cuda-*/bin")


def test_the_wheel_is_small_and_has_its_licences_but_not_the_app():
    wheel = only(PACKAGES, "gprof_cuda-*-py3-none-manylinux_2_28_*.whl")
    assert wheel.stat().st_size < 20e6
    with zipfile.ZipFile(wheel) as archive, tarfile.open(only(PACKAGES, "*.tar.gz")) as tar:
        files = archive.namelist()
        notices = {Path(name).name for name in tar.getnames() if "cuda/third-party/" in name}
    assert {Path(name).name for name in files if ".data/scripts/g" in name} == TOOLS
    assert not [name for name in files if "gprof-gui" in name]
    licences = {Path(name).name for name in files if ".dist-info/licenses/" in name}
    assert licences >= notices | {"LICENSE", "copyright", "LGPL-3", "libdw-dev"}


def record(root, commands, trace, libraries):
    collect = [commands / "gprof-collect", "-o", trace, "/test-bin/scenarios", "two_kernels"]
    root.output(*collect, LD_LIBRARY_PATH=libraries)
    report = Report(json.loads(root.output(commands / "gprof-analyze", "report", "--json", trace)))
    assert report.kernel("add_one")["global_load_sectors"] == 1024 * 4 // 32


@pytest.mark.parametrize("package", ["wheel", "tarball"])
def test_it_records_replays_and_reports(package, root, request):
    commands = request.getfixturevalue(package)
    record(root, commands, f"{package}.gprof", STAND_IN)
    keep = [commands / "gprof-collect", "-o", f"{package}-kept.gprof", "--keep-launch", "third"]
    root.output(*keep, "/test-bin/scenarios", "takes_thirds", "fresh", LD_LIBRARY_PATH=STAND_IN)
    replay = [commands / "gprof-replay", "third.launch"]
    assert "third" in root.output(*replay, LD_LIBRARY_PATH=STAND_IN)
    (root.folder / "third.launch").unlink()


def test_the_program_and_the_replay_find_cupti_beside_the_package(root):
    commands = root.pip_install("beside")
    libraries = only(commands.parent, "lib/*/site-packages") / "nvidia/cu13/lib"
    driver = root.folder / "driver"
    for path in libraries / "libcupti.so.13", driver / "libcuda.so.1":
        path.parent.mkdir(parents=True)
        path.symlink_to(f"{STAND_IN}/libcuda.so.1")
    record(root, commands, "beside.gprof", str(driver))


def test_the_module_reads_the_example(root, wheel):
    script = """import gprof_cuda, importlib.metadata as metadata
profile = gprof_cuda.open(gprof_cuda.__path__[0] + "/examples/tour.gprof")
print(*profile.findings()["rule"].to_pylist())
print(*(each.value for each in metadata.entry_points(group="pytest11")))"""
    printed = root.output(wheel / "python", "-c", script).split()
    assert {"bank-conflict", "gprof_cuda.pytest_plugin"} <= set(printed)


def test_without_cupti_it_names_the_extra(root, wheel):
    done = root.run(wheel / "gprof-collect", "--list-metrics", "--chip", "GH100")
    assert done.returncode == 125
    assert "pip install 'gprof-cuda[cu13]'" in done.stderr


# PyTorch for CUDA 13.0 asks for that release of CUPTI. Like those of CUDA 12, it needs no driver.
@pytest.mark.parametrize("wanted", [["[cu12]"], ["[cu13]", "nvidia-cuda-cupti==13.0.*"]])
def test_an_extra_brings_a_cupti_that_works(wanted, root):
    collect = root.pip_install(f"with-{len(wanted)}", *wanted) / "gprof-collect"
    assert "sm__warps_active" in root.output(collect, "--list-metrics", "--chip", "GH100")


def test_the_doctor_finds_the_latest_libraries_of_cuda_13(root):
    collect = root.pip_install("latest", "[cu13]", "nvidia-cuda-cupti>=13.4") / "gprof-collect"
    lines = root.run(collect, "--doctor").stdout
    assert "nvidia/cu13/lib/libcupti.so.13 does not start: it needs a working NVIDIA" in lines
    assert "nvidia/cu13/compute-sanitizer/libsanitizer-public.so" in lines
