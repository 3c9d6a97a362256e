import csv
import gzip

COLUMNS = {
    "issuekey": "key",
    "status": "status",
    "priority": "priority",
    "resolution": "resolution",
}


def test_the_past_agrees_with_the_builders_snapshot(real_mirror, shared):
    mirror = real_mirror("server-redhat")
    with gzip.open(
        shared / "golden/imhotep/server-redhat/issues.tsv.gz", "rt", encoding="utf-8"
    ) as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        golden = ["\t".join(row[name] for name in COLUMNS) for row in rows]
    query = f"select {', '.join(COLUMNS.values())} from issues"
    result = mirror.run("sql", "--no-header", "--as-of", "2013-08-04T06:00:00Z", query)
    assert len(golden) == 176
    assert sorted(result.lines) == sorted(golden)
