"""Builds the package in its own environment and runs the tests. Arguments go to pytest."""

import sys

from environment import run

raise SystemExit(run("test", "-m", "pytest", "-q", "-n", "auto", "--maxprocesses=4", *sys.argv[1:]))
