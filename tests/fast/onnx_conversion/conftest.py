import pytest

from armnn_deploy.model.litert import LiteRt
from support.onnx_graphs import model_of, proven


@pytest.fixture(scope="session")
def litert():
    with LiteRt() as started:
        yield started


@pytest.fixture
def agrees(litert):
    def prove(nodes, feeds, *arguments, step=0, **keywords):
        return proven(litert, model_of(nodes, feeds, *arguments, **keywords), feeds, step)

    return prove
