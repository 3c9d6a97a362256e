import errno
from datetime import date
from pathlib import Path

import pytest

from gadak.base.errors import GadakError
from gadak.export.imhotep.files import Shard, read_target


def write(rows, gzipped=False):
    target = read_target("out", gzipped=gzipped)
    target.prepare()
    [file] = target.write([Shard("log", date(2020, 1, 10), "a\n", iter(rows))])
    return file.path


@pytest.mark.parametrize(
    ("fault", "seen"),
    [(OSError(errno.ENOSPC, "No space"), GadakError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(fault, seen):
    def rows():
        yield "new\n"
        raise fault

    path = write(["완료\n"])
    with pytest.raises(seen):
        write(rows())
    assert list(Path("out").iterdir()) == [path]
    assert path.read_bytes() == "a\n완료\n".encode()


def test_gzip_records_neither_a_name_nor_a_time():
    assert write(["1\n"], gzipped=True).read_bytes()[:8] == b"\x1f\x8b\x08" + bytes(5)
