"""Keeps a virtual environment with this checkout built in it, and runs Python there."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HOME = ROOT / ".venv"


def python_in(home: Path) -> Path:
    return home / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def run(extra: str, *arguments: str | Path) -> int:
    """Install the package with an extra, unless that is up to date, and run Python."""
    python = python_in(HOME)
    if not python.exists():
        venv.create(HOME, with_pip=True)
    stamp, fingerprint = HOME / f"installed-{extra}", _fingerprint()
    if not stamp.exists() or stamp.read_text() != fingerprint:
        print(f"Building streammetrics[{extra}] in {HOME.name} ...", file=sys.stderr)
        install = [python, "-m", "pip", "install", "--quiet", "--editable", f".[{extra}]"]
        if failure := subprocess.call(install, cwd=ROOT):
            return failure
        stamp.write_text(fingerprint)
    return subprocess.call([python, *arguments], cwd=ROOT)


def _fingerprint() -> str:
    """Changes whenever an editable install would go stale."""
    compiled = [
        p for p in (ROOT / "streammetrics").rglob("*") if p.suffix in (".pyx", ".pxd", ".h")
    ]
    sources = sorted([ROOT / "pyproject.toml", ROOT / "setup.py", *compiled])
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
