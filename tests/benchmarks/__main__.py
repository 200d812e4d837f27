import argparse
import importlib
import os
import platform

SECTIONS = [
    "jobs",
    "joins",
    "release",
    "peers",
    "calls",
    "segments",
    "accuracy",
    "scaling",
    "services",
    "shapes",
    "sums",
    "folders",
    "watch",
    "features",
    "decisions",
    "means",
    "drift",
    "history",
    "changes",
]

if __name__ == "__main__":
    for library in ("OMP", "OPENBLAS", "MKL", "RAYON"):  # before any of them is imported
        os.environ[f"{library}_NUM_THREADS"] = "1"
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    chosen = parser.parse_args().sections or SECTIONS
    print(f"Python {platform.python_version()} on {platform.machine()}, one thread")
    for section in chosen:
        if section not in SECTIONS:
            parser.error(f"there is no section {section}")
        importlib.import_module(f"tests.benchmarks.{section}").main()
