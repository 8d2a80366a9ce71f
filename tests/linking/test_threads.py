import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from nel_core import Linker
from nel_core.learn.predictors import Trees


def threads():
    return {pool["num_threads"] for pool in threadpool_info() if "numpy" in pool["filepath"]}


def test_linking_keeps_numpy_to_one_thread_and_then_lets_go(monkeypatch):
    seen, predict = set(), Trees.predict
    monkeypatch.setattr(Trees, "predict", lambda *given: seen.update(threads()) or predict(*given))
    with threadpool_limits(2, "blas"):
        if threads() != {2}:
            pytest.skip("this NumPy has no threads to limit")
        Linker().link({"id": "a", "body": "Angela Merkel spoke in Georgia."})
        assert (seen, threads()) == ({1}, {2})
