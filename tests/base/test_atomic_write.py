import pytest

from gadak.base.atomic_write import atomic_write
from tests.support.modes import mode, posix_only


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


@posix_only
@pytest.mark.parametrize("old_mode", [0o600, 0o640, 0o664, 0o400])
def test_a_replaced_file_keeps_its_mode_and_its_draft_is_private(tmp_path, usual_umask, old_mode):
    (path := tmp_path / "a.txt").write_text("old")
    path.chmod(old_mode)
    with atomic_write(path) as draft:
        assert mode(draft) == 0o600
        draft.write_text("new")
    assert (mode(path), path.read_text()) == (old_mode, "new")


@posix_only
@pytest.mark.parametrize(("private", "expected"), [(False, 0o644), (True, 0o600)])
def test_a_new_file_follows_the_umask_unless_private(tmp_path, usual_umask, private, expected):
    with atomic_write(tmp_path / "a.txt", private=private) as draft:
        assert mode(draft) == expected
    assert mode(tmp_path / "a.txt") == expected
