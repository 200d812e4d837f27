"""Keeps a virtual environment with this checkout built in it, and runs Python there."""

import hashlib
import os
import re
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HOME = ROOT / ".venv"

_UNBUFFERED = {"PYTHONUNBUFFERED": "1"}
_PROGRESS = re.compile(r"\] Cythonizing |building '.*' extension|: warning: |^Installing collected")


def python_in(home: Path) -> Path:
    return home / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def run(extra: str, *arguments: str | Path) -> int:
    """Build the package and install an extra, unless those are up to date, and run Python."""
    python, fingerprint = python_in(HOME), _fingerprint()
    if not python.exists():
        venv.create(HOME, with_pip=True)
    # The extra is named apart from the build, so that all scripts share one build.
    steps = {"package": ["--verbose", "--editable", "."], extra: [f"streammetrics[{extra}]"]}
    for name, options in steps.items():
        stamp = HOME / f"installed-{name}"
        if not stamp.exists() or stamp.read_text() != fingerprint:
            print(f"Installing {options[-1]} in {HOME.name} ...", file=sys.stderr)
            if failure := _with_progress([python, "-m", "pip", "install", *options]):
                return failure
            stamp.write_text(fingerprint)
    return subprocess.call([python, *arguments], cwd=ROOT)


def _with_progress(command: list[str | Path]) -> int:
    """Shows each module as it is compiled and any warning, and after a failure all else too."""
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "errors": "replace"}
    with subprocess.Popen(command, cwd=ROOT, env=os.environ | _UNBUFFERED, **output) as pip:
        lines = []
        for line in pip.stdout:
            lines.append(line)
            if _PROGRESS.search(line):
                print(" ", line.strip(), file=sys.stderr)
    if pip.returncode:
        sys.stderr.writelines(lines)
    return pip.returncode


def _fingerprint() -> str:
    """Changes whenever an editable install would go stale."""
    compiled = [
        p for p in (ROOT / "streammetrics").rglob("*") if p.suffix in (".pyx", ".pxd", ".pxi", ".h")
    ]
    sources = sorted([ROOT / "pyproject.toml", ROOT / "setup.py", *compiled])
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
