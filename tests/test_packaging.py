import os
import shutil
import subprocess
import sys
import tomllib

import genecircuits as gc
import pytest
import yaml
from genecircuits.locations import CHECKOUT
from packaging.requirements import Requirement

PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]


def test_the_conda_environment_is_in_step_with_pyproject():
    *packages, pip = yaml.safe_load((CHECKOUT / "environment.yml").read_text())["dependencies"]
    expected = [f"python{PROJECT['requires-python']}", *PROJECT["dependencies"], "pip"]
    assert [name.replace("matplotlib-base", "matplotlib") for name in packages] == expected
    assert pip == {"pip": ["-e ."]}
    assert (
        gc.__version__
        == PROJECT["version"]
        == yaml.safe_load((CHECKOUT / "CITATION.cff").read_bytes())["version"]
    )


@pytest.mark.parametrize("extra", ["dev", "bench", "browser"])
def test_a_lock_file_pins_what_pyproject_asks_for_and_holds_no_address(extra):
    text = (CHECKOUT / "requirements" / f"{extra}.txt").read_text()
    pins = [Requirement(line) for line in text.splitlines()]
    assert "://" not in text
    for wanted in map(
        Requirement, PROJECT["dependencies"] + PROJECT["optional-dependencies"][extra]
    ):
        versions = [
            str(pin.specifier).removeprefix("==") for pin in pins if pin.name == wanted.name
        ]
        assert versions and all(version in wanted.specifier for version in versions), wanted


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_figures_work_when_installed_outside_the_checkout(route, tmp_path):
    def run(*command, **options):
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    copy, site, work = tmp_path / "copy", tmp_path / "site", tmp_path / "work"
    for folder in ("lib", "notebooks"):
        shutil.copytree(
            CHECKOUT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(CHECKOUT / file, copy)
    if route == "wheel":
        run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", cwd=copy)
        package = next(copy.glob("dist/*.whl"))
    elif shutil.which("git"):
        who = [
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.org",
            "-c",
            "commit.gpgsign=0",
        ]
        for command in (["init"], ["add", "."], [*who, "commit", "-m", "test"]):
            run("git", *command, cwd=copy)
        package = f"git+{copy.as_uri()}"
    else:
        pytest.skip("git is not installed")
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
    run(sys.executable, "-m", "pip", "install", *offline, "--target", site, package)
    shutil.rmtree(copy / "notebooks")
    work.mkdir()
    outside = {"cwd": work, "env": os.environ | {"PYTHONPATH": str(site)}}
    where = "from genecircuits.locations import NOTEBOOKS; print(NOTEBOOKS)"
    assert run(sys.executable, "-c", where, **outside).startswith(str(site.resolve()))
    run(
        sys.executable,
        "-m",
        "genecircuits",
        "figures",
        "circuits/fig1",
        "--profile",
        "smoke",
        **outside,
    )
    assert (work / "build" / "circuits" / "fig1_switch.png").exists()
    assert not list(site.rglob("*.ipynb"))
