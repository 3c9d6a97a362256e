import pytest

from gadak.base.atomic_write import atomic_write


def test_a_failed_draft_leaves_the_old_file_and_nothing_else(tmp_path):
    (folder := tmp_path / "out").mkdir()
    (path := folder / "a.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in folder.iterdir()] == ["old"]
    with atomic_write(path) as draft:
        draft.write_text("new")
    assert [file.read_text() for file in folder.iterdir()] == ["new"]
