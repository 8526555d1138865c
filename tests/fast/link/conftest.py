import pytest

from support.tiny_plans import Tiny


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    monkeypatch.setenv("ARMNN_DEPLOY_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("CCACHE_DIR", str(tmp_path / "ccache"))
    return Tiny(tmp_path / "Größe $mit #'Lücken'", tmp_path / "work $here")
