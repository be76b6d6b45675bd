import runpy

import numba
import pytest

from hubbub.base.compiling import compiled


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Compiles a file's function as a new process would, where the home folder is no folder."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    for name in "HOME", "XDG_CACHE_HOME":
        monkeypatch.setenv(name, "/dev/null")
    (file := tmp_path / "sums.py").write_text("def double(x):\n    return 2 * x\n")
    return lambda: compiled(runpy.run_path(str(file), run_name="numba")["double"])


def test_a_loop_compiles_where_no_cache_can_be_written(load, tmp_path):
    (tmp_path / "__pycache__").touch()  # unlike a read-only folder, this also stops root
    assert load()(4) == 8


@pytest.mark.parametrize("damage", [b"", b"no pickle"])
def test_a_loop_is_cached_and_compiles_afresh_if_the_cache_is_damaged(load, tmp_path, damage):
    assert load()(4) == 8
    (index,) = tmp_path.glob("__pycache__/*.nbi")
    index.write_bytes(damage)
    assert load()(5) == 10


@pytest.mark.parametrize(
    "edited", ["FACTOR = 3\ndef scale(x): return FACTOR * x", "def scale(x): return x + 8"]
)
def test_the_cache_notices_an_edit_to_a_helper_in_another_file(tmp_path, edited):
    (file := tmp_path / "sums.py").write_text("def scaled(x):\n    return scale(x)\n")

    def result(helper):
        exec(helper, helpers := {"__name__": "numba"})
        return compiled(runpy.run_path(str(file), {"scale": helpers["scale"]}, "numba")["scaled"])(4)

    assert result("FACTOR = 2\ndef scale(x): return FACTOR * x") == 8
    assert result(edited) == 12
