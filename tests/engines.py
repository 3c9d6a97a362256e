"""`make engines`: check that DuckDB and Spark answer from Parquet as `gadak sql` does.

It takes the path of a mirror, by default the demo's. Spark is too large for the test suite.
"""

import json
import math
import subprocess
import sys
import tempfile
from datetime import date
from pathlib import Path
from typing import NamedTuple

import duckdb
from pyspark.sql import SparkSession

DEMO = Path(__file__).parent.parent / "examples" / "demo.db"


class Question(NamedTuple):
    """One question in three dialects. Spark's is DuckDB's, and DuckDB's is gadak's, by default."""

    name: str
    gadak: str
    duckdb: str | None = None
    spark: str | None = None


QUESTIONS = [
    Question(
        "points by status",
        "SELECT status, count(*), sum(story_points) FROM issues GROUP BY status",
    ),
    Question(
        "the slowest issues",
        "SELECT key, cycle_days FROM issue_flow WHERE cycle_days IS NOT NULL"
        " ORDER BY cycle_days DESC, key LIMIT 10",
    ),
    Question(
        "percentiles of lead time",
        "SELECT issue_type, median(lead_days), percentile(lead_days, 85)"
        " FROM issues JOIN issue_flow USING (item_id) GROUP BY issue_type",
        "SELECT issue_type, median(lead_days), quantile_cont(lead_days, 0.85)"
        " FROM issues_wide GROUP BY issue_type",
        "SELECT issue_type, median(lead_days), percentile(lead_days, 0.85)"
        " FROM issues_wide GROUP BY issue_type",
    ),
    Question(
        "issues created each day",
        "SELECT date(created_at), count(*) FROM issues GROUP BY 1",
        "SELECT CAST(created_at AS DATE), count(*) FROM issues GROUP BY 1",
    ),
    Question(
        "issues by label",
        "SELECT value, count(*) FROM issues, json_each(labels) GROUP BY 1",
        "SELECT label, count(*) FROM (SELECT unnest(labels) AS label FROM issues) GROUP BY 1",
        "SELECT label, count(*) FROM (SELECT explode(labels) AS label FROM issues) GROUP BY 1",
    ),
    Question(
        "time in each status",
        "SELECT status, sum(seconds) FROM status_spans WHERE left_at IS NOT NULL GROUP BY status",
    ),
    Question(
        "comments by project",
        "SELECT project_key, count(*), sum(length(body_text))"
        " FROM comments JOIN issues USING (item_id) GROUP BY project_key",
    ),
]


def run_gadak(*args):
    command = [sys.executable, "-m", "gadak", *map(str, args)]
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout


def are_equal(ours, theirs):
    def in_order(rows):
        plain = [[str(v) if isinstance(v, date) else v for v in row] for row in rows]
        return sorted(plain, key=lambda row: str(row[0]))

    def is_same(a, b):
        return math.isclose(a, b) if isinstance(a, float) and b is not None else a == b

    return len(ours) == len(theirs) and all(
        is_same(a, b)
        for our_row, their_row in zip(in_order(ours), in_order(theirs), strict=True)
        for a, b in zip(our_row, their_row, strict=True)
    )


def count_differences(mirror, folder, spark):
    run_gadak("export", "parquet", "--db", mirror, "--out", folder)
    duck = duckdb.connect()
    duck.execute("SET TimeZone = 'UTC'")
    tables = sorted(file.stem for file in folder.glob("*.parquet"))
    for table in tables:
        file = str(folder / f"{table}.parquet")
        duck.read_parquet(file).create_view(table)
        spark.read.parquet(file).createOrReplaceTempView(table)
    counts = [f"SELECT '{t}', count(*) FROM {t}" for t in tables if t != "issues_wide"]
    differences = 0
    for question in [Question("rows of every table", " UNION ALL ".join(counts)), *QUESTIONS]:
        lines = run_gadak("sql", "--json", "--db", mirror, question.gadak).splitlines()
        ours = [list(json.loads(line).values()) for line in lines]
        for_duckdb = question.duckdb or question.gadak
        answers = {
            "DuckDB": duck.execute(for_duckdb).fetchall(),
            "Spark": spark.sql(question.spark or for_duckdb).collect(),
        }
        for engine, theirs in answers.items():
            verdict = "equal" if are_equal(ours, theirs) else "DIFFERENT"
            differences += verdict != "equal"
            print(f"{engine}: {question.name}: {verdict} ({len(ours)} rows)")
    return differences


def main():
    mirror = sys.argv[1] if len(sys.argv) > 1 else DEMO
    builder = SparkSession.builder.master("local[1]").config("spark.sql.session.timeZone", "UTC")
    builder = builder.config("spark.ui.enabled", "false").config("spark.driver.host", "127.0.0.1")
    builder = builder.config("spark.sql.shuffle.partitions", 1)
    builder = builder.config("spark.ui.showConsoleProgress", "false")
    with tempfile.TemporaryDirectory() as folder, builder.getOrCreate() as spark:
        spark.sparkContext.setLogLevel("ERROR")
        print(f"DuckDB {duckdb.__version__}, Spark {spark.version}")
        return 1 if count_differences(mirror, Path(folder), spark) else 0


if __name__ == "__main__":
    sys.exit(main())
