"""Marks that several test files use."""

import importlib.util

import pytest

# `pytest --gpu -m quick` has two minutes, and a measured run takes about two seconds.
quick = pytest.mark.quick
stand_in = pytest.mark.stand_in


def needs(module):
    return pytest.mark.skipif(not importlib.util.find_spec(module), reason=f"needs {module}")
