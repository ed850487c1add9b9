import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests.stubs import StubGenerator

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party samples and corpora beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("the sample documents in ../shared are absent")
    return SHARED


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches the user's own store."""
    monkeypatch.setenv("GISTMILL_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def stub(monkeypatch):
    """Puts a stub in the generator's place, given the rule that it answers by."""

    def install(*answer):
        generator = StubGenerator(*answer)
        for module in ("gistmill.summarizer", "workers.loops"):
            monkeypatch.setattr(f"{module}.load_generator", lambda _: generator)
        return generator

    return install


@pytest.fixture
def cli(tmp_path):
    """Runs the installed command in a scratch folder."""

    def run(*arguments, wait=True, **options):
        command = [str(Path(sys.executable).with_name("gistmill")), *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        if not wait:
            return subprocess.Popen(command, cwd=tmp_path, **pipes, **options)
        finished = subprocess.run(command, cwd=tmp_path, timeout=600, **pipes, **options)
        assert "Traceback" not in finished.stderr
        return finished

    return run
