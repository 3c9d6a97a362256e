"""Helpers for tests of files' modes."""

import os
import stat

import pytest

posix_only = pytest.mark.skipif(os.name == "nt", reason="Windows has no modes or POSIX signals")


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)
