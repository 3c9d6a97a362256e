"""`--out FILE`: writing a query's result in the format that the file's name asks for."""

import importlib.util
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gadak.base.errors import GadakError, UsageError
from gadak.base.temporary import atomic_write, temporary_folder
from gadak.export.column_types import TypedRows, expected_type, typed_rows
from gadak.query import formats
from gadak.query.keys import issue_url
from gadak.query.reader import Reader

if TYPE_CHECKING:
    from gadak.charts.result import Result
    from gadak.query.formats import Rows

CHART_EXTENSIONS = (".png", ".svg", ".html")
EXTENSIONS = (".xlsx", ".parquet", ".csv", ".tsv", ".jsonl", ".md", *CHART_EXTENSIONS)


def require_pyarrow() -> None:
    if not importlib.util.find_spec("pyarrow"):
        raise GadakError('Parquet needs pyarrow. In gadak\'s folder, run: pip install ".[parquet]"')


def _require_matplotlib() -> None:
    if not importlib.util.find_spec("matplotlib"):
        raise GadakError(
            "PNG and SVG need matplotlib. Write .html, or in gadak's folder run:"
            ' pip install ".[charts]"'
        )


class ResultFile:
    """A file that appears whole or not at all. Its name is checked before any query runs."""

    def __init__(self, name: str, *, style: str | None, header: bool, formulas: bool) -> None:
        """`style` is `json` or `csv` if a flag asks for it. `formulas` is for CSV and TSV."""
        self.path = Path(name).expanduser()
        self._extension = self.path.suffix.lower()
        self._header, self._formulas = header, formulas
        self._count = 0
        if self._extension not in EXTENSIONS or self.path.is_dir():
            raise UsageError(f"--out takes a file that ends in one of {', '.join(EXTENSIONS)}.")
        if style and not self._extension.startswith(f".{style}"):
            raise UsageError(f"--{style} disagrees with the extension of {name}. Leave it out.")
        if self._extension == ".parquet":
            require_pyarrow()
        if self._extension in (".png", ".svg"):
            _require_matplotlib()
        if self._extension == ".md" and not header:
            raise UsageError("A Markdown table needs its header, so leave out --no-header.")
        self.is_chart = self._extension in CHART_EXTENSIONS

    def draw(self, result: "Result", kind: str | None, title: str | None) -> str | None:
        """Write a chart, and return a warning if it may not look right. `kind` is `--chart`."""
        from gadak.charts import choose, html

        if self._extension == ".html":
            page = html.chart_page(choose.for_page(result, kind, title))
            with self._draft() as draft:
                draft.write_bytes(page.encode(errors="replace"))
            return None
        shown = choose.for_picture(result, kind, title)
        from gadak.charts import image

        with self._draft() as draft:
            missing = image.save(shown, draft, self._extension.removeprefix("."))
        if not missing or self._extension == ".svg":  # whose viewer brings its own fonts
            return None
        return (
            f"No font on this system has {' '.join(missing[:8])}, so the picture shows boxes for"
            " such letters. Install one, such as Noto Sans CJK for Korean, or write .svg or .html."
        )

    @contextmanager
    def _draft(self) -> Iterator[Path]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(self.path) as draft:
                yield draft
        except OSError as error:
            raise GadakError(f"Cannot write {self.path}: {error.strerror or error}.") from error

    def write(self, names: Sequence[str], rows: "Rows", mirror: Reader | None) -> int:
        """Write the rows, and return how many there were. The mirror gives keys their links."""
        if not names:
            raise UsageError("The statement gives no columns, so there is nothing to write.")
        with self._draft() as draft:
            if self._extension == ".xlsx":
                self._write_workbook(draft, mirror, names, self._counted(rows))
            elif self._extension == ".parquet":
                self._write_parquet(draft, names, self._counted(rows))
            else:
                self._write_text(draft, mirror, names, self._counted(rows))
        return self._count

    def _counted(self, rows: "Rows") -> Iterator[Sequence[Any]]:
        for row in rows:
            self._count += 1
            yield row

    def _typed(self, names: Sequence[str], rows: "Rows") -> AbstractContextManager[TypedRows]:
        return typed_rows(names, [expected_type(name) for name in names], rows, self.path.parent)

    def _write_workbook(
        self, draft: Path, mirror: Reader | None, names: Sequence[str], rows: "Rows"
    ) -> None:
        from gadak.export.workbook import MAX_LINKS, Workbook, within_limits

        with (
            self._typed(names, within_limits(names, rows, header=self._header)) as typed,
            temporary_folder() as scratch,
        ):
            workbook = Workbook(draft, _url_finder(mirror), scratch)
            workbook.write(typed, header=self._header)
        if mirror and workbook.has_unlinked_keys:
            mirror.warn(f"Excel holds {MAX_LINKS:,} links, so the later keys are plain text.")

    def _write_parquet(self, draft: Path, names: Sequence[str], rows: "Rows") -> None:
        from gadak.export.parquet_file import write_parquet

        with self._typed(names, rows) as typed:
            write_parquet(draft, typed)

    def _write_text(
        self, draft: Path, mirror: Reader | None, names: Sequence[str], rows: "Rows"
    ) -> None:
        header = names if self._header else None
        # Without a byte order mark, Excel reads a CSV file in the system's own encoding.
        encoding = "utf-8-sig" if self._extension == ".csv" else "utf-8"
        with draft.open("w", encoding=encoding, newline="") as file:
            if self._extension == ".csv":
                formats.write_csv(file, header, rows, formulas=self._formulas)
            elif self._extension == ".tsv":
                formats.write_tsv(file, header, rows, formulas=self._formulas)
            elif self._extension == ".md":
                from gadak.export.markdown import write_markdown

                write_markdown(file, names, rows, _url_finder(mirror))
            else:
                formats.write_json(file, names, rows)


def _url_finder(mirror: Reader | None) -> Callable[[str], str | None]:
    return lru_cache(10_000)(lambda key: issue_url(mirror, key) if mirror else None)
