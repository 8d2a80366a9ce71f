import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def data():
    """The development KB, gold corpora and news, which are not part of the project."""
    folder = Path(os.environ.get("NEL_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no development data; point NEL_DATA at it")
    return folder


@pytest.fixture(scope="session")
def snapshots(tmp_path_factory):
    """A small KB, and its successor, which has merged two banks and gained a chef."""
    from tests.upkeep.tools import NEW_KB, OLD_KB, build

    folder = tmp_path_factory.mktemp("snapshots")
    old = build(folder / "old", OLD_KB)
    return old, build(folder / "new", NEW_KB, "--previous", old)
