"""CEDA works once installed, far from the checkout and from a folder that it cannot write to.

Each install gets an environment of its own. To stay quick and offline, that environment borrows
the libraries of the one that runs the tests; two tests here check what that could hide.
"""

import ast
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
CLUSTER = PROJECT["project"]["optional-dependencies"]["cluster"]
DEPENDENCIES = [Requirement(line) for line in PROJECT["project"]["dependencies"]]

pytestmark = pytest.mark.skipif(os.name != "posix", reason="Starts the command with exec.")


def run(*command, cwd, **env):
    done = subprocess.run(
        command, cwd=cwd, env={**os.environ, **env}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of the working tree, so that uncommitted changes are tested too."""
    folder = tmp_path_factory.mktemp("repository")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for command in (["init"], ["add", "."], ["commit", "-m", "Test"]):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        run("git", *identity, *command, cwd=folder, GIT_CONFIG_GLOBAL=os.devnull)
    return folder


class Install:
    def __init__(self, folder, requirement):
        self.folder = folder
        venv.create(folder / "env", symlinks=True)
        self.command = folder / "env" / "bin" / "ceda"
        [self.site] = folder.glob("env/lib/python*/site-packages")
        (self.site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
        options = ["--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed"]
        python = self.command.with_name("python")
        run(python, "-m", "pip", "install", *options, "--no-compile", requirement, cwd=folder)
        self.package = self.site / "ceda_core"
        self.files = {
            path.relative_to(self.site): path.read_bytes()
            for path in self.package.rglob("*")
            if path.is_file()
        }
        # Permissions do not stop root. A file where the cache folder would go stops everyone.
        for parent in {path.parent for path in self.package.rglob("*.py")}:
            (parent / "__pycache__").touch()
        self.home = folder / "home"
        self.env = {
            "HOME": str(self.home),
            "XDG_CACHE_HOME": str(self.home / ".cache"),
            "NUMBA_CACHE_DIR": "",
            "PYTHONPATH": "",
        }

    def launcher(self):
        """A script for `start_server` that hands over to the installed command."""
        script = self.folder / "launch.py"
        script.write_text(
            f"import os, sys\nos.chdir({str(self.folder)!r})\n"
            f"os.execv({str(self.command)!r}, ['ceda', *sys.argv[1:]])\n"
        )
        return script


@pytest.fixture(scope="module")
def from_wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    # This builds the source archive, and the wheel from that.
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, cwd=repository)
    [wheel] = folder.glob("*.whl")
    return Install(folder, wheel)


def test_the_wheel_adds_one_package_with_the_dashboard_inside(from_wheel):
    added = {path.name for path in from_wheel.site.iterdir() if path.suffix != ".dist-info"}
    assert added == {"ceda_core", "libraries.pth"}
    inside = {path.name for path in (from_wheel.package / "_app").iterdir()}
    assert inside == {"app.py", "assets", "components", "pages", "__pycache__"}


@pytest.mark.parametrize("cluster", [False, True])
def test_every_import_is_a_declared_dependency(from_wheel, cluster):
    imported = set()
    for path in from_wheel.package.rglob("*.py"):
        if cluster != (path.parent.name == "cluster" and path.name != "__init__.py"):
            continue
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.split(".")[0])
    outside = imported - sys.stdlib_module_names - {"ceda_core", "components", "pages"}
    allowed = [*DEPENDENCIES, *map(Requirement, CLUSTER if cluster else [])]
    declared = {canonicalize_name(dependency.name) for dependency in allowed}
    providers = packages_distributions()
    undeclared = [m for m in outside if declared.isdisjoint(map(canonicalize_name, providers[m]))]
    assert not undeclared


@pytest.mark.parametrize("name", ["requirements.txt", "requirements-dev.txt"])
def test_the_exact_versions_cover_the_declared_ranges(name):
    lines = (ROOT / name).read_text().splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    exact = {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in pins}
    tools = PROJECT["dependency-groups"]["dev"] + CLUSTER if "dev" in name else []
    for wanted in [*DEPENDENCIES, *map(Requirement, tools)]:
        version = exact.get(canonicalize_name(wanted.name))
        assert version is not None, f"{wanted} has no exact version: run `make pins`."
        assert version in wanted.specifier


def test_kernels_are_cached_for_a_read_only_install(from_wheel):
    table = from_wheel.folder / "visits.csv"
    table.write_text("smoker,died\n" + "yes,yes\nyes,yes\nyes,no\nno,no\nno,no\nno,yes\n" * 10)
    command = [from_wheel.command, "rank", table, "--response", "died", "--permutations", "0"]
    env = from_wheel.env | {"NUMBA_DEBUG_CACHE": "1"}
    run(*command, cwd=from_wheel.folder, **env)
    assert list(from_wheel.home.rglob("*.nbc"))
    again = run(*command, cwd=from_wheel.folder, **env)
    assert "smoker" in again
    assert f"data loaded from '{from_wheel.home}" in again
    assert "data saved" not in again


def test_the_dashboard_from_a_wheel(from_wheel, start_server, new_visitor):
    with start_server(script=from_wheel.launcher(), **from_wheel.env) as server:
        visitor = new_visitor(server)
        visitor.open_demo("nhanes")
        visitor.go("Factors")
        expect(
            visitor.page.get_by_role("gridcell", name="Difficulty walking").first
        ).to_be_visible()
        visitor.page.close()


def test_the_dashboard_from_a_git_url(repository, from_wheel, tmp_path, start_server, new_visitor):
    installed = Install(tmp_path, f"git+{repository.as_uri()}")
    assert installed.files == from_wheel.files
    with start_server(script=installed.launcher(), **installed.env) as server:
        visitor = new_visitor(server)
        visitor.open_demo("nhanes")
        expect(visitor.summary).to_contain_text("5,247")
        visitor.page.close()
