"""DuckDB parses each view of a mirror that it attaches. One that it cannot breaks SHOW TABLES."""

import pytest

duckdb = pytest.importorskip("duckdb")


def test_duckdb_can_parse_every_view(demo):

    for sql in demo.column("select sql from sqlite_master where type = 'view'"):
        assert len(duckdb.extract_statements(sql)) == 1
