"""Keeps NumPy to one thread. An article's matrices are small, so more threads only spin, and double the CPU time."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy  # noqa: F401  (the controller sees only the libraries that are loaded)
from threadpoolctl import ThreadpoolController


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_thread() -> Iterator[None]:
    """The limit is the whole process's, so it is lifted afterwards for a program that embeds the linker."""
    with _blas().limit(limits=1):
        yield
