import pytest

from support.needs import ROOT, require_module


@pytest.fixture
def live():
    return require_module("support.live")


@pytest.fixture
def rig(live, tmp_path, monkeypatch):
    for name in ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"):
        monkeypatch.setenv(name, str(ROOT / "config/fastdds.xml"))
    rig = live.Rig(tmp_path)
    yield rig
    rig.close()
