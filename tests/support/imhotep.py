"""Reads exported files as Imhotep's converter would, and fails on what it would reject or lose."""

import json
import re
from datetime import datetime
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

_HEADER = re.compile(r"(int |string )?([A-Za-z_][A-Za-z_0-9]*)(\*\||\*\*|\*|\+)?")


class Table(NamedTuple):
    headers: list
    rows: list

    def of(self, key):
        return Table(self.headers, [row for row in self.rows if row["originalissuekey"] == key])

    def column(self, header):
        return [row[header] for row in self.rows]

    def cells(self, *headers):
        return [tuple(row[header] for header in headers) for row in self.rows]


def parse(data):
    headers, *lines = (line.split("\t") for line in re.split(r"\r\n|\r|\n", data.decode())[:-1])
    return Table(headers, [dict(zip(headers, line, strict=True)) for line in lines])


def read_checked(path):
    name = re.fullmatch(r"[a-z][a-zA-Z]*_(\d{8})\.tsv", path.name)
    assert name, path.name
    start = datetime.fromisoformat(f"{name[1]}T00:00-06:00").timestamp()
    table = parse(path.read_bytes())
    headers = [_HEADER.fullmatch(header) for header in table.headers]
    assert all(headers), table.headers
    assert len({header[2] for header in headers}) == len(headers), table.headers
    integers = [header[0] for header in headers if header[1] == "int "]
    for row in table.rows:
        assert start <= int(row["time"]) < start + 86400, row
        assert all(re.fullmatch(r"(-?[0-9]{1,18})?", row[header]) for header in integers), row
    return table


def export(mirror, start, end, *flags):
    """The actions of all days, and the snapshot. Each file is checked."""
    out = Path(mkdtemp(dir=mirror.path.parent))
    result = mirror.run("export", "tsv", "--start", start, "--end", end, "--out", out, *flags)
    assert result.code == 0, result.err
    *days, snapshot = map(read_checked, sorted(out.iterdir()))
    return Table(days[0].headers, [row for day in days for row in day.rows]), snapshot


def write_definitions(folder, *definitions):
    """Returns the line of `[export]` that names the file."""
    (folder / "custom.json").write_text(json.dumps(definitions))
    return 'custom_fields = "custom.json"'
