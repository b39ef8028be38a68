import pytest

from damagemap.engine.util import cached


def test_a_build_that_is_cut_short_leaves_nothing_and_is_done_again(tmp_path, monkeypatch):
    monkeypatch.setenv("DAMAGEMAP_CACHE", str(tmp_path))

    def cut_short(folder):
        (folder / "model").write_text("ha")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached("model", cut_short)
    built = cached("model", lambda folder: (folder / "model").write_text("whole"))

    assert cached("model", cut_short) == built
    assert (built / "model").read_text() == "whole"
