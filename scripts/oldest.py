"""Builds and tests with the oldest version of everything that pyproject.toml declares.

It needs uv. Arguments go to pytest.
"""

import subprocess
import sys
import tomllib

from environment import ROOT, python_in

HOME = ROOT / ".venv-oldest"
PYTHON = python_in(HOME)
# All that users install but `river`, which needs a newer NumPy than the oldest here.
EXTRAS = ("dask", "files", "plot", "prometheus", "report", "spark", "sql", "text")


def uv(*arguments: str, requirements: list[str]) -> list[str]:
    """Run a `uv pip` command on some requirements, and return the lines that it prints."""
    command = ["uv", "pip", *arguments, "--python", str(PYTHON)]
    return subprocess.check_output(command, input="\n".join(requirements), text=True).splitlines()


def main() -> int:
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    project = declared["project"]
    extras = project["optional-dependencies"]
    needed = declared["build-system"]["requires"] + project["dependencies"]
    needed += [requirement for extra in EXTRAS for requirement in extras[extra]]
    test_tools = [name for name in extras["test"] if not name.startswith("streammetrics")]

    oldest_python = project["requires-python"].removeprefix(">=")
    subprocess.check_call(["uv", "venv", "--clear", "--python", oldest_python, HOME])
    # Each on its own, so that a minimum which another package rules out is an error below.
    lowest = ("--resolution", "lowest-direct", "--no-deps", "--no-header")
    pins = uv("compile", "-", *lowest, requirements=needed)
    print(*pins, sep="\n", flush=True)
    uv("install", "--requirements", "-", requirements=[*pins, *needed, *test_tools])
    uv("install", "--no-build-isolation", "--no-deps", "--editable", str(ROOT), requirements=[])
    # Old libraries call what their own, newer dependencies deprecate.
    pytest = [PYTHON, "-m", "pytest", "-q", "-W", "ignore::DeprecationWarning"]
    return subprocess.call([*pytest, *sys.argv[1:]], cwd=ROOT)


if __name__ == "__main__":
    raise SystemExit(main())
