"""Lays the wheel's files out as pip does, and runs its commands. test_packages.py uses pip."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.stand_in
PACKAGES = "lib/python3.12/site-packages"


@pytest.fixture(scope="module")
def files(pytestconfig, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = pytestconfig.getoption("build")
    install = ["cmake", "--install", build, "--prefix", folder, "--component", "wheel"]
    subprocess.run(install, check=True, capture_output=True)
    if not (folder / "bin/gprof-collect").exists():
        pytest.skip("gprof-collect is not in this build")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def install(files, gprof):
    """Gives the folder of packages, and makes `gprof` use the commands."""

    def into(packages=PACKAGES):
        prefix = gprof.folder / "my [env]"
        gprof.bin = prefix / "bin"
        if not gprof.bin.exists():
            shutil.copytree(files / "bin", gprof.bin)
        package = prefix / packages / "gprof_cuda"
        shutil.copytree(files / "gprof_cuda", package, copy_function=os.link)
        os.utime(package / "bin")
        return package.parent

    return into


def doctor_says(gprof, subject):
    stdout = gprof.run(gprof.bin / "gprof-collect", "--doctor").stdout
    return re.search(rf"^yes {subject} +(.*)", stdout, re.MULTILINE)[1]


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


@pytest.mark.parametrize(
    "packages",
    [PACKAGES, "lib64/python3.11/site-packages", "lib/python3.11/dist-packages", "lib/python", "."],
)
def test_a_link_to_a_command_finds_the_package(packages, install, gprof):
    folder = install(packages)
    link(gprof.folder / "links/gprof-collect", gprof.bin / "gprof-collect")
    gprof.bin = gprof.folder / "links"
    assert doctor_says(gprof, "Collector") == str(folder / "gprof_cuda/lib/libgprof-inject.so")


@pytest.mark.parametrize("order", [(11, 12), (12, 11)])
def test_the_python_that_installed_it_last_has_the_command(order, install, gprof):
    first, last = (install(f"lib/python3.{minor}/site-packages") for minor in order)
    os.utime(first / "gprof_cuda/bin", (0, 0))
    assert Path(doctor_says(gprof, "Collector")).is_relative_to(last)


def test_a_command_without_its_package_says_so(files, gprof):
    ending = gprof.run(shutil.copy(files / "bin/gprof-analyze", gprof.folder), "--version")
    assert (ending.status, ending.stdout) == (125, "")
    assert "gprof_cuda was not found" in ending.stderr


@pytest.mark.parametrize("pipe", [signal.SIG_DFL, signal.SIG_IGN])
def test_the_program_keeps_its_signals_and_environment(pipe, install, gprof):
    install()
    gprof.environment = {"PATH": os.defpath, "LANG": "C"}  # where Python would set LC_CTYPE

    def shown(*command):
        return gprof.run(*command, preexec_fn=lambda: signal.signal(signal.SIGPIPE, pipe)).stdout

    signals = ["grep", "-E", "^Sig(Ign|Blk)", "/proc/self/status"]
    assert shown(*gprof.collector("--force"), *signals) == shown(*signals) != ""
    changed = set(shown(*gprof.collector("--force"), "env").split("\n"))
    changed ^= set(shown("env").split("\n"))
    assert changed
    assert [line for line in changed if not re.match(r"GPROF_|\w+_INJECTION\w+=", line)] == []


@pytest.mark.parametrize("wheel", ["cu13", "cuda_cupti"])
def test_an_old_toolkit_does_not_hide_the_wheels_cupti(wheel, install, gprof, pytestconfig):
    cache = (pytestconfig.getoption("build") / "CMakeCache.txt").read_text()
    real = Path(re.search(r"CUDA_cupti_LIBRARY:FILEPATH=(.*)", cache)[1])
    if not real.exists():
        pytest.skip("needs CUPTI")
    (old,) = (gprof.test_bin / "stand-in").glob("libcupti.so.*")
    newer = install() / "nvidia" / wheel / "lib" / old.name
    link(newer, real)
    gprof.environment = {"LD_LIBRARY_PATH": str(old.parent), "STAND_IN_FAULT": "old-cupti"}
    assert doctor_says(gprof, "CUPTI") == str(newer)
