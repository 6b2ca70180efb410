"""The tests run on the model that $WAVEMMA_MODEL names, else on the GPU, else on gfx942's model."""

import os

import pytest
import torch

import wavemma


def pytest_addoption(parser):
    parser.addoption("--extended", action="store_true", help="also run the slow tests")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--extended"):
        items[:] = [item for item in items if not item.get_closest_marker("extended")]


@pytest.fixture(scope="session")
def model():
    """None on a GPU."""
    return os.environ.get("WAVEMMA_MODEL") or (None if torch.cuda.is_available() else "gfx942")


@pytest.fixture(autouse=True)
def device(model):
    torch.manual_seed(0)
    wavemma.use_model(model)
    if model:
        os.environ.setdefault(
            "WAVEMMA_CXXFLAGS", "-O0"
        )  # These sizes run faster than they compile.
    return "cpu" if model else "cuda"


@pytest.fixture
def rand(device):
    def make(*shape, dtype=torch.bfloat16, grad=False):
        return torch.randn(shape, device=device).to(dtype).requires_grad_(grad)

    return make


@pytest.fixture
def whole(device):
    """Small integers, whose sums of products are exact."""

    def make(*shape, dtype=torch.bfloat16, grad=False):
        return torch.randint(-3, 4, shape, device=device).to(dtype).requires_grad_(grad)

    return make


@pytest.fixture
def ints(device):
    return lambda values: torch.tensor(values, dtype=torch.int32, device=device)
