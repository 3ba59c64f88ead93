import os
import subprocess
from pathlib import Path

import pytest

from programs import SOURCE


def pytest_addoption(parser):
    parser.addoption("--build", type=Path, default=SOURCE / "build")
    parser.addoption("--unit-tests", type=Path, default=SOURCE / "build-sanitize/tests/unit_tests")


@pytest.fixture(scope="session")
def binary(request):
    return request.config.getoption("build").resolve() / "rdmadoctor"


@pytest.fixture(scope="session")
def generated(binary):
    return binary.parent / "generated"


@pytest.fixture(scope="session")
def samples(request, tmp_path_factory):
    """A folder with the report of every unit scenario, and some more, in each format."""
    folder = tmp_path_factory.mktemp("samples")
    subprocess.run([request.config.getoption("unit_tests"), "--test-case=sample reports*"],
                   env={**os.environ, "RDMADOCTOR_SAMPLES": str(folder)}, check=True)
    assert len(list(folder.glob("*.json"))) > len(list(SOURCE.glob("tests/unit/golden/*.txt")))
    return folder
