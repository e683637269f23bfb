"""Fixtures for the tests that drive the command and the probes."""

import os
import pathlib

import pytest


@pytest.fixture(scope="session")
def build():
    return pathlib.Path(os.environ.get("OSTIUM_BUILD", pathlib.Path(__file__).parents[1] / "build"))


@pytest.fixture(scope="session")
def reference():
    if "OSTIUM_REFERENCE_DATA" not in os.environ:
        pytest.skip("OSTIUM_REFERENCE_DATA is not set")
    return pathlib.Path(os.environ["OSTIUM_REFERENCE_DATA"])


@pytest.fixture(scope="session")
def gdcm(build):
    if not (build / "libostium_gdcm.so").exists():
        pytest.skip("Ostium was built without GDCM")


@pytest.fixture(scope="session")
def plain_build(build):
    """For tests that load the library into a program built without sanitizers."""
    if "OSTIUM_SANITIZE:BOOL=ON" in (build / "CMakeCache.txt").read_text():
        pytest.skip("a plain program cannot load a sanitized library")
    return build
