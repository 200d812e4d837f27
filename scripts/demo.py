"""Builds the package in its own environment and runs the sharded evaluation example."""

from environment import run

raise SystemExit(run("river", "examples/sharded_evaluation.py"))
