import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
FOLDERS = ("console", "core", "agents", "generators", "assets")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))


@pytest.fixture
def clone(tmp_path):
    """The source as git writes it where it makes no symbolic links: each is a file that holds its target."""
    clone = tmp_path / "clone"
    shutil.copytree(ROOT / "src", clone / "src", ignore=shutil.ignore_patterns("__pycache__", *FOLDERS))
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, clone / folder, ignore=shutil.ignore_patterns("__pycache__"))
        (clone / "src" / "deceiver" / folder).write_bytes(f"../../{folder}".encode())
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, clone)
    return clone


def unpack(folder):
    """The one wheel in `folder`, into its `site`. Returns the names of its files, without the metadata."""
    (wheel,) = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
        return {name for name in archive.namelist() if ".dist-info/" not in name}


def home_of_a_working_command(site):
    """Where the command is imported from when `site` comes before any other install."""
    script = (
        "import site, sys; others = sys.path[:]; site.addsitedir(sys.argv.pop(1));"
        "sys.path.sort(key=others.__contains__);"
        "import deceiver.console.cli.app as app; print(app.__file__); app.main()"
    )
    arguments = [site, "settings", "agent.batch_size", "--preset", "paper"]
    # -S leaves out the import hook of the install that runs these tests.
    printed = subprocess.check_output(
        [sys.executable, "-SP", "-c", script, *arguments],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONIOENCODING": "utf-8"},
        encoding="utf-8",
    )
    assert " 32 " in printed
    return Path(printed.splitlines()[0]).parents[2]


@pytest.mark.parametrize("links", ["as checked out", "as text files"])
def test_a_wheel_built_from_the_sdist_holds_everything_and_works_outside_the_checkout(
    links, request, tmp_path
):
    source = ROOT if links == "as checked out" else request.getfixturevalue("clone")
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, source], check=True
    )
    sources = (path for folder in FOLDERS for path in (ROOT / folder).rglob("*"))
    expected = {
        path.relative_to(ROOT).as_posix()
        for path in sources
        if path.is_file() and "__pycache__" not in path.parts
    }
    expected |= {"__init__.py", "__main__.py", "py.typed"}
    assert unpack(tmp_path) == {f"deceiver/{name}" for name in expected}
    assert home_of_a_working_command(tmp_path / "site") == tmp_path / "site" / "deceiver"


def test_an_editable_install_imports_from_a_clone_without_links(clone, tmp_path):
    script = "import sys, hatchling.build; hatchling.build.build_editable(sys.argv[1])"
    subprocess.run([sys.executable, "-c", script, tmp_path], cwd=clone, check=True)
    unpack(tmp_path)
    assert home_of_a_working_command(tmp_path / "site") == clone


def test_lint_finds_faults_in_a_clone_without_links(clone):
    for folder in FOLDERS:  # which would take mypy a minute
        for module in (clone / folder).rglob("*.py"):
            module.write_bytes(b"")
    for name in ("__init__.py", "__main__.py"):
        (clone / "src" / "deceiver" / name).write_bytes(b"")

    def lint(source):
        (clone / "agents" / "__init__.py").write_bytes(source)
        command = [sys.executable, clone / "src" / "without-links" / "lint.py"]
        done = subprocess.run(command, capture_output=True, check=False)
        return done.returncode, done.stdout

    assert lint(b"size: int = 1")[0] == 0
    status, printed = lint(b"size: int = 'one'")
    assert status == 1 and b"Incompatible types" in printed
    status, printed = lint(b"import deceiver.core")
    assert status == 1 and b"deceiver.agents is not allowed to import deceiver.core" in printed


def test_the_lock_pins_every_requirement_to_one_version_that_it_allows():
    lines = (ROOT / "constraints.txt").read_text("utf-8").splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    assert all(str(pin.specifier).startswith("==") and "+" not in str(pin.specifier) for pin in pins)
    project = PROJECT["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    for wanted in map(Requirement, sum(groups, PROJECT["build-system"]["requires"])):
        name = canonicalize_name(wanted.name)
        locked = [str(pin.specifier).removeprefix("==") for pin in pins if pin.name == name]
        assert locked and all(version in wanted.specifier for version in locked), f"{wanted}: make lock"
        assert ">=" in str(wanted.specifier), f"{wanted} has no lower bound for `make test-lowest` to try"
