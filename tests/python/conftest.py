"""The GPU that tests use: the one that FRIT_TEST_DEVICE names, and by default Vulkan's first."""

import os

import pytest

import frit


@pytest.fixture(scope="session")
def gpu():
    kind, _, number = (os.environ.get("FRIT_TEST_DEVICE") or "vulkan").partition(":")
    try:
        return frit.devices(kind)[int(number or 0)]
    except (NotImplementedError, ValueError) as reason:
        pytest.skip(str(reason))


@pytest.fixture
def no_gpus():
    """Variables that hide every GPU from a new process."""
    absent = dict.fromkeys(["VK_ICD_FILENAMES", "VK_DRIVER_FILES"], "/absent.json")
    return absent | {"CUDA_VISIBLE_DEVICES": ""}
