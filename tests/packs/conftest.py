import pytest

from tests.packs.helpers import SCRIPT, SOURCES
from tests.toolkit import built, run


@pytest.fixture
def build(tmp_path, monkeypatch):
    """A copy of its own, which a test may remove."""
    run(["cp", "-a", built("pack", SOURCES, SCRIPT), tmp_path / "secret project"])
    monkeypatch.chdir(tmp_path)
    return tmp_path / "secret project"
