"""Running a query and writing its rows, to the terminal, a pipe or a file.

`gadak sql` loads this, so what only some calls need is imported where it is used.
"""

from __future__ import annotations

import sys

from gadak.base.errors import UsageError
from gadak.cli.common.messages import discard_output, say, warn
from gadak.cli.common.reading import reading
from gadak.query import formats
from gadak.query.run import Answer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from typing import Any

    from gadak.forecast.predict import Forecast
    from gadak.query.lens import Lens
    from gadak.query.reader import Reader
    from gadak.query.run import Query

FOUND_ROWS = 3  # the exit code of `--fail-if-any`


class Output:
    """The options that say how rows are written. Every reading command gives its rows to `write`.

    A page of one's own runs the same commands, with a subclass that keeps the rows instead.
    """

    def __init__(
        self,
        *,
        as_json: bool = False,
        as_csv: bool = False,
        no_header: bool = False,
        allow_formulas: bool = False,
        out: str | None = None,
        chart: str | None = None,
        title: str | None = None,
    ) -> None:
        if as_json and as_csv:
            raise UsageError("Choose one of --json and --csv.")
        self._style = "json" if as_json else "csv" if as_csv else None
        self._header, self._formulas = not no_header, allow_formulas
        self.file = None
        if out is not None and out != "-":
            from gadak.export.result_file import ResultFile

            self.file = ResultFile(
                out, style=self._style, header=self._header, formulas=self._formulas
            )
        self._chart, self._title = chart, title
        if (chart or title) and not (self.file and self.file.is_chart):
            raise UsageError("--chart and --title need --out with a .png, .svg or .html file.")

    def write(
        self,
        names: Sequence[str],
        rows: formats.Rows,
        mirror: Reader | None = None,
        **about: Any,
    ) -> None:
        """Write the rows. `about` has the fields of `charts.result.About`, which a chart needs."""
        if self.file and self.file.is_chart:
            from gadak.charts.result import About, gather

            result = gather(names, rows, mirror, About(**about))
            if warning := self.file.draw(result, self._chart, self._title):
                warn(warning)
            say(f"Wrote {self.file.path}.")
            return
        if self.file is None:
            try:
                print_rows(names, rows, self._style, self._header, self._formulas, mirror)
                sys.stdout.flush()
            except BrokenPipeError:  # the command goes on, since its exit code may still matter
                discard_output(sys.stdout.fileno())
            return
        from gadak.base.wording import counted

        count = self.file.write(names, rows, mirror)
        say(f"Wrote {counted(count, 'rows')} to {self.file.path}.")

    def write_text(
        self, title: str, text: str, mirror: Reader, forecast: Forecast | None = None
    ) -> None:
        """Write an answer that is not rows. All but the text is for a page."""
        print(text)


def answer(
    query: Query,
    *,
    db: str | None,
    lens: Lens,
    params: Mapping[str, object],
    output: Output,
    is_count: bool = False,
    run: Callable[..., Answer] | None = None,
    **about: Any,
) -> bool:
    """Run a query through a lens, write its rows, and tell whether it found anything.

    A query that `is_count` always has rows. It found something if one of them ends in more than 0.
    `run` stands in for `Answer`, and may read any table.
    """
    only_for = query if isinstance(query, str) and run is None else None
    run = run or Answer
    with reading(db, lens, only_for=only_for) as mirror:
        if lens.every:
            from gadak.cli.common.progress import LateProgress

            with LateProgress() as progress:
                result = run(mirror, query, params, progress)
                # On a terminal, the rows have to wait until the progress bar has gone.
                waits = is_count or sys.stdout.isatty()
                rows = list(result.rows) if waits else result.rows
                if waits:
                    progress.close()
                output.write(result.names, rows, mirror, params=result.params, **about)
        else:
            result = run(mirror, query, params)
            rows = list(result.rows) if is_count else result.rows
            output.write(result.names, rows, mirror, params=result.params, **about)
        if result.is_empty and (reason := result.why_empty()):
            mirror.hint(reason)
    return any(row[-1] for row in rows) if is_count else not result.is_empty


def read_params(texts: Iterable[str] | None) -> dict[str, object]:
    """Return the values that `--param NAME=VALUE` gives, by name."""
    return dict(map(_parameter, texts or ()))


def print_rows(
    names: Sequence[str],
    rows: formats.Rows,
    style: str | None = None,
    header: bool = True,
    formulas: bool = False,
    mirror: Reader | None = None,
) -> None:
    """Print rows as `json` or `csv`, or else as a table on a terminal and as TSV elsewhere."""
    out = sys.stdout
    if style == "json":
        formats.write_json(out, names, rows)
    elif style == "csv":
        formats.write_csv(out, names if header else None, rows, formulas=formulas)
    elif out.isatty() and names:
        from gadak.query.table import write_table

        if note := write_table(out, names, rows, header=header, mirror=mirror):
            say(note)
    else:
        formats.write_tsv(out, names if header else None, rows)


def _parameter(text: str) -> tuple[str, object]:
    from gadak.query.parameters import parse_value

    name, equals, value = text.partition("=")
    if not (equals and name):
        raise UsageError(f"--param takes NAME=VALUE, not {text}.")
    return name.lstrip(":@$"), parse_value(value)
