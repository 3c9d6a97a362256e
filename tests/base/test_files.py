"""The modes of what the commands make and replace."""

import json
import os

import pytest

from gadak.base.files import copy_permissions
from gadak.base.temporary import atomic_write
from gadak.store.connection import open_mirror
from tests.support.modes import mode, posix_only

pytestmark = [posix_only, pytest.mark.usefixtures("usual_umask")]


def test_a_new_mirror_its_side_files_and_its_folders_are_private(tmp_path):
    folder = tmp_path / "new" / "profiles" / "p"
    with open_mirror(str(folder / "m.db")) as db:
        db.execute("CREATE TABLE own (x)")
        modes = {file.name: mode(file) for file in folder.iterdir()}
    assert modes == dict.fromkeys(["m.db", "m.db-wal", "m.db-shm", "m.db-lock"], 0o600)
    assert [mode(each) for each in (folder, *folder.parents[:2])] == [0o700] * 3


def test_an_existing_mirror_and_folder_keep_their_modes(demo):
    demo.path.chmod(0o660)
    demo.path.parent.chmod(0o750)
    with open_mirror(str(demo.path)):
        assert mode(f"{demo.path}-lock") == 0o660
    assert demo.run("repair").code == 0
    assert [mode(demo.path), mode(f"{demo.path}.damaged")] == [0o660, 0o660]
    assert mode(demo.path.parent) == 0o750


@pytest.mark.parametrize(("bits", "said"), [(0o600, None), (0o640, "0640"), (0o604, "0604")])
def test_status_says_when_others_can_read_the_mirror(demo, bits, said):
    demo.path.chmod(bits)
    assert json.loads(demo.run("status", "--json").out)["readable_by_others"] == said
    assert ("Others can read" in demo.run("status").out) == bool(said)


def test_rights_for_one_group_do_not_pass_to_another(tmp_path, monkeypatch):
    (old := tmp_path / "old").touch(0o640)
    (new := tmp_path / "new").touch()
    others = set(os.getgroups() if os.getuid() else [1, 2]) - {new.stat().st_gid}
    if not others:
        pytest.skip("this account has only one group")
    os.chown(old, -1, group := others.pop())
    with monkeypatch.context() as patch:
        patch.delattr(os, "chown")
        copy_permissions(old, new)
    assert mode(new) == 0o600
    copy_permissions(old, new)
    assert (mode(new), new.stat().st_gid) == (0o640, group)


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
