import runpy

import numba
import pytest

from hubbub.scenarios.foraging.physics import compiled


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Compiles a file's function as a new process would, where the home folder is no folder."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    for name in "HOME", "XDG_CACHE_HOME":
        monkeypatch.setenv(name, "/dev/null")
    (file := tmp_path / "sums.py").write_text("def double(x):\n    return 2 * x\n")
    return lambda: compiled(runpy.run_path(str(file), run_name="numba")["double"])


def test_physics_compiles_where_no_cache_can_be_written(load, tmp_path):
    (tmp_path / "__pycache__").touch()  # unlike a read-only folder, this also stops root
    assert load()(4) == 8


@pytest.mark.parametrize("damage", [b"", b"no pickle"])
def test_physics_is_cached_and_compiles_afresh_if_the_cache_is_damaged(load, tmp_path, damage):
    assert load()(4) == 8
    (index,) = tmp_path.glob("__pycache__/*.nbi")
    index.write_bytes(damage)
    assert load()(5) == 10
