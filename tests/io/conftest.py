"""Runs probe_io, and makes the small mask that most tests start from."""

import json
import subprocess

import numpy as np
import pytest
from volumes import tube_distance

REFUSED = 3


class Probe:
    def __init__(self, program):
        self.program = program

    def run(self, *arguments, env=None):
        return subprocess.run([self.program, *map(str, arguments)], capture_output=True, timeout=120, env=env)

    def __call__(self, *arguments, env=None):
        done = self.run(*arguments, env=env)
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return json.loads(done.stdout)

    def refusal(self, *arguments):
        done = self.run(*arguments)
        message = done.stderr.decode(errors="replace")
        assert done.returncode == REFUSED, message
        return message


@pytest.fixture(scope="session")
def probe(build):
    return Probe(build / "tests" / "probe_io")


@pytest.fixture
def tube():
    return (tube_distance() < 0).astype(np.uint8)


@pytest.fixture(scope="session")
def image_probe(build):
    return Probe(build / "tests" / "probe_image")


@pytest.fixture(scope="session")
def xa_probe(build):
    return Probe(build / "tests" / "probe_xa")
