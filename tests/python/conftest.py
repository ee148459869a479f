import os
import shutil

import pytest
from hypothesis import HealthCheck, settings
from support import PLACES, ROOT, Place, run

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", params=PLACES)
def place(request):
    """Every array library on every device; those that are absent are skipped."""
    return Place(request.param)


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """The working tree as a fresh clone would have it, in a repository of its own."""
    copy = tmp_path_factory.mktemp("source") / "upsweep"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns("build", ".[a-z]*", "__pycache__"))
    shutil.copy(ROOT / ".gitignore", copy)
    run("git", "init", "-q", "-b", "main", cwd=copy)
    run("git", "add", "-A", cwd=copy)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    run("git", *identity, "commit", "-qm", "copy", cwd=copy)
    return copy


@pytest.fixture(scope="session")
def prefix(source, tmp_path_factory):
    """An installation that has been moved since it was made."""
    folder = tmp_path_factory.mktemp("install")
    place = f"PREFIX={folder}/it's $HOME"
    run("make", "install", place, cwd=source, settings={"CCACHE_BASEDIR": source})
    return (folder / "it's $HOME").rename(folder / "moved")
