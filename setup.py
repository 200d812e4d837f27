"""Builds the Cython modules. Everything else about the package is in pyproject.toml."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

GCC_FLAGS = [
    "-O3",
    "-g0",
    "-w",  # Warnings would be about generated C.
    "-ffp-contract=off",  # Fusing would make results depend on the compiler's choices.
    "-fno-trapping-math",  # Changes no value, and lets loops with conditions vectorize.
    "-fno-tree-slp-vectorize",  # Wide loads of just-written struct fields stall the processor.
]
FLAGS = ["/fp:strict"] if sys.platform == "win32" else GCC_FLAGS
PACKAGE = Path("streammetrics")

extensions = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        include_dirs=["."],
        depends=[header.as_posix() for header in sorted(PACKAGE.rglob("*.h"))],
        extra_compile_args=FLAGS,
    )
    for source in sorted(PACKAGE.rglob("*.pyx"))
]

setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build",
        compiler_directives={
            "language_level": 3,
            "auto_pickle": False,
            "binding": False,  # Plain C methods are the cheapest for Python to call.
            "cdivision": True,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
