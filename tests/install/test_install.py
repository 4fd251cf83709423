"""Installs the build, moves the prefix, and uses what is there."""

import gzip
import os
import re
import shutil
import subprocess
from configparser import ConfigParser
from pathlib import Path
from xml.etree import ElementTree

import pytest

COMMANDS = [
    "gprof-collect",
    "gprof-replay",
    "gprof-gui",
    "gprof-analyze",
    *(f"gprof-analyze {each}" for each in ("report", "export", "diff", "check", "schema")),
]
EXAMPLE = "share/gprof-cuda/examples/tour.gprof"


def run(*words, **options):
    return subprocess.check_output([str(word) for word in words], text=True, **options)


@pytest.fixture(scope="module")
def build(pytestconfig):
    if pytestconfig.getoption("gpu"):
        pytest.skip("has no use for a GPU: run without --gpu")
    return pytestconfig.getoption("build").resolve()


@pytest.fixture(scope="module")
def prefix(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    # By component, which also spares install_manifest.txt, the record of a real installation.
    for component in "tools", "gui", "development":
        run("cmake", "--install", build, "--prefix", folder / "first", "--component", component)
    yield (folder / "first").rename(folder / "moved")
    shutil.rmtree(folder)


@pytest.fixture
def program(build, prefix):
    def installed(name):
        if not (build / "bin" / name).exists():
            pytest.skip(f"{name} is not in this build")
        return prefix / "bin" / name

    return installed


def complete(prefix, line):
    """What bash offers at the end of the line."""
    script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                "_${1//-/_}" "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}" """
    words = line.split(" ")
    file = prefix / "share/bash-completion/completions" / words[0]
    return run("bash", "-c", script, "bash", file, *words).split()


def test_the_analyzer_reads_the_example(program, prefix):
    assert "tour.cu:56" in run(program("gprof-analyze"), "report", prefix / EXAMPLE)


def test_the_schemas_are_installed(program, prefix):
    for output in "report", "summary", "diff":
        installed = prefix / f"share/gprof-cuda/schemas/{output}.schema.json"
        assert installed.read_text() == run(program("gprof-analyze"), "schema", output)


def test_the_manual_links_only_to_what_is_installed(prefix):
    links = [
        page.parent / target
        for page in prefix.glob("share/doc/**/*.md")
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    ]
    assert len(links) > 20
    assert [link for link in links if not link.exists()] == []


def test_each_library_that_is_linked_in_has_its_notice(prefix):
    if not Path("/usr/share/doc/libiberty-dev/copyright").exists():
        pytest.skip("needs Debian's notices")
    folder = prefix / "share/doc/gprof-cuda"
    notices = " ".join(each.name for each in (folder / "third-party").iterdir())
    for library in "ICU", "libdw", "libiberty", "RapidJSON", "SQLite", "utf8proc", "zlib", "zstd":
        assert library in (folder / "copyright").read_text()
        assert library.lower() in notices


def test_of_libiberty_only_the_demangler_is_linked_in(build):
    """The licence of its other files has no exception for linking."""
    library = re.search(r"IBERTY_LIBRARY:FILEPATH=(.*)", (build / "CMakeCache.txt").read_text())[1]
    linked = set(run("nm", "-j", "--defined-only", build / "bin/gprof-analyze").split())
    symbols = re.findall(r":([\w-]+\.o):\w+ T (\w+)", run("nm", "-A", "--quiet", library))
    assert {file for file, symbol in symbols if symbol in linked} == {"cp-demangle.o"}


def test_the_launcher_finds_its_library_the_replay_program_and_the_analyzer(program, gprof):
    gprof.bin = program("gprof-collect").parent
    result = gprof.scenario("two_kernels")
    assert result.status == 0
    assert "GPU busy" in result.stderr
    assert result.report.kernel("add_one")["global_load_sectors"] == 1024 * 4 // 32


def test_the_app_opens_the_example(program, prefix, tmp_path):
    picture = tmp_path / "window.png"
    offscreen = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    run(program("gprof-gui"), prefix / EXAMPLE, "--screenshot", picture, env=offscreen)
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_the_desktop_entry_fits_the_program_and_its_traces(program, prefix):
    gui = program("gprof-gui")
    parser = ConfigParser(interpolation=None)
    parser.read(prefix / "share/applications/gprof-gui.desktop")
    entry = parser["Desktop Entry"]
    assert entry["Exec"].split()[0] == gui.name
    assert (prefix / f"share/icons/hicolor/scalable/apps/{entry['Icon']}.svg").exists()
    mime = ElementTree.parse(prefix / "share/mime/packages/gprof-cuda.xml").find("{*}mime-type")
    assert entry["MimeType"] == mime.get("type") + ";"
    magic = mime.find(".//{*}match").get("value").encode().decode("unicode_escape")
    assert (prefix / EXAMPLE).read_bytes().startswith(magic.encode("latin-1"))


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_in_the_man_page_and_the_completions(command, program, prefix):
    name, *subcommand = command.split()
    text = run(program(name), *subcommand, "--help")
    options = set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))
    assert "--help" in options
    assert set(complete(prefix, f"{command} --")) >= options
    page = gzip.decompress((prefix / f"share/man/man1/{name}.1.gz").read_bytes()).decode()
    zsh = next(prefix.glob(f"share/zsh/*/_{name}")).read_text()
    for option in options:
        assert rf"\fB{option}\fR" in page.replace(r"\-", "-")
        assert re.search(rf"'{option}=?\[", zsh)
    assert f'"gprof-cuda {run(program(name), "--version").split()[1]}"' in page


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("gprof-analyze ", "report export diff check schema"),
        ("gprof-analyze export --format legacy", "legacy-csv legacy-log"),
        ("gprof-analyze export --table ", "launches kernels findings"),
        ("gprof-analyze check --findings = a", "all"),
        ("gprof-collect --mode ", "auto trace stalls addresses watch"),
        ("gprof-collect -o trace --fo", "--force"),
        ("gprof-collect ./app --fo", ""),
        ("gprof-gui --palette ", "system light dark"),
        ("gprof-gui --view o", "overview"),
    ],
)
def test_bash_completes_values(line, offered, program, prefix):
    program(line.split()[0])
    assert complete(prefix, line) == offered.split()


def test_the_example_builds_against_the_package(build, prefix, tmp_path):
    # The same compiler and flags, or a library built with sanitizers would not link.
    cache = (build / "CMakeCache.txt").read_text()
    same = re.findall(r"^CMAKE_(?:CXX_COMPILER|CXX_FLAGS|EXE_LINKER_FLAGS):.*", cache, re.MULTILINE)
    source = prefix / "share/doc/gprof-cuda-dev/example"
    settings = [f"-D{setting}" for setting in [*same, f"CMAKE_PREFIX_PATH={prefix}"]]
    run("cmake", "-S", source, "-B", tmp_path, *settings)
    run("cmake", "--build", tmp_path)
    lines = run(tmp_path / "list-findings", prefix / EXAMPLE).splitlines()
    assert re.fullmatch(r"\S*tour\.cu:56: warning: .* \[bank-conflict\]", lines[0])
