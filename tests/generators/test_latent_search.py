import numpy as np
import pytest

from deceiver.generators.latent_search import minimise


def search(method, *, budget, radius=0.0, seed=0):
    """Look for the point (1, ..., 1). Returns the latents tried and the least distance."""
    distances = []

    def costs(latents):
        distances.extend(np.linalg.norm(latents - 1, axis=1))
        return np.maximum(np.array(distances[-len(latents) :]) - radius, 0)

    tried = minimise(costs, 8, method=method, budget=budget, rng=np.random.default_rng(seed))
    assert tried == len(distances)
    return tried, min(distances)


def test_cma_es_homes_in_where_random_search_does_not():
    assert search("cma", budget=800)[1] < 0.05 < 0.5 < search("random", budget=800)[1]


@pytest.mark.parametrize("method", ["cma", "random"])
def test_it_stops_at_no_cost_or_at_the_budget(method):
    assert search(method, budget=800, radius=100)[0] == 16
    assert search(method, budget=64)[0] == 64


def test_the_seed_decides_everything_and_nothing_else_is_touched(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    before = np.random.get_state()  # noqa: NPY002
    assert search("cma", budget=96) == search("cma", budget=96) != search("cma", budget=96, seed=1)
    np.testing.assert_equal(np.random.get_state(), before)  # noqa: NPY002
    assert (list(tmp_path.iterdir()), capsys.readouterr().out) == ([], "")
