"""Builds the Cython modules. Everything else about the package is in pyproject.toml."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

GCC_FLAGS = [
    "-O3",
    "-g0",
    "-Wno-unused-function",  # Each module uses only some functions of the headers that they share.
    "-falign-loops=32",  # Otherwise a short loop's speed depends on where it happens to lie.
    "-ffp-contract=off",  # Fusing would make results depend on the compiler's choices.
    "-fno-trapping-math",  # Changes no value, and lets loops with conditions vectorize.
    "-fno-tree-slp-vectorize",  # Wide loads of just-written struct fields stall the processor.
]
FLAGS = ["/fp:strict"] if sys.platform == "win32" else GCC_FLAGS
PACKAGE = Path("streammetrics")

# The code that Cython adds to every module, such as for memory views, is compiled only once.
SHARED = "streammetrics._cython"


def extension(name: str, *sources: Path) -> Extension:
    return Extension(
        name,
        [source.as_posix() for source in sources],
        include_dirs=["."],
        depends=[header.as_posix() for header in sorted(PACKAGE.rglob("*.h"))],
        extra_compile_args=FLAGS,
    )


if __name__ == "__main__":  # Cython's worker processes may import this file.
    modules = [
        extension(".".join(source.with_suffix("").parts), source)
        for source in sorted(PACKAGE.rglob("*.pyx"))
    ]
    setup(
        ext_modules=cythonize(
            [*modules, extension(SHARED)],
            build_dir="build",
            nthreads=os.cpu_count(),
            shared_utility_qualified_name=SHARED,
            compiler_directives={
                "language_level": 3,
                "auto_pickle": False,
                "binding": False,  # Plain C methods are the cheapest for Python to call.
                "cdivision": True,
            },
        ),
        options={"build_ext": {"parallel": os.cpu_count()}},
    )
