"""Limits of the operating system, for the length of a `with` block."""

import resource
from contextlib import contextmanager

import psutil


@contextmanager
def cap(kind, most):
    before = resource.getrlimit(kind)
    resource.setrlimit(kind, (most, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(kind, before)


def memory_cap(further_bytes=2**30):
    return cap(resource.RLIMIT_AS, psutil.Process().memory_info().vms + further_bytes)
