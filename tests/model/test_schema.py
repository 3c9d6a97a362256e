import pytest

from gadak.model.schema import documented_tables
from tests.support import generated


def test_every_table_and_column_is_documented(demo):
    listed = "select name from pragma_table_list where schema = 'main' and type != 'shadow'"
    columns = "select name from pragma_table_info(?)"
    actual = {
        table: demo.column(columns, table)
        for table in demo.column(listed)
        if not table.startswith(("sqlite_", "_"))
    }
    documented = {t.name: [column.name for column in t.columns] for t in documented_tables()}
    place = documented["issues"].index("raw") + 1
    before, after = documented["issues"][:place], documented["issues"][place:]
    documented["issues_full"] = [*before, *documented["issues_full"], *after]
    documented["standard_issues"] = documented["issues_full"]
    assert documented == actual


def test_the_data_model_page_is_up_to_date():
    page = generated.DATA_MODEL.read_text("utf-8")
    assert page == generated.data_model(), "run `make examples`"


def test_duckdb_can_parse_every_view(demo):
    """DuckDB parses each view of a mirror that it attaches. One bad view breaks SHOW TABLES."""
    duckdb = pytest.importorskip("duckdb")
    for sql in demo.column("select sql from sqlite_master where type = 'view'"):
        assert len(duckdb.extract_statements(sql)) == 1
