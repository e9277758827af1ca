import runpy

LOOP = """
from deceiver.agents.compiled import compiled

@compiled
def column():
    return COLUMN
"""


def test_a_cached_loop_follows_a_constant_that_another_file_has_changed(tmp_path):
    (tmp_path / "loop.py").write_text(LOOP)
    loops = [
        runpy.run_path(str(tmp_path / "loop.py"), {"COLUMN": value}, "runpy")["column"] for value in (1, 2, 1)
    ]
    assert [loop() for loop in loops] == [1, 2, 1]
    assert [bool(loop.stats.cache_hits) for loop in loops] == [False, False, True]
