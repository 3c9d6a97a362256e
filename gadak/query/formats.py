"""Rows as TSV, JSON Lines or CSV, written as they are read."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from typing import Any, TextIO

    Rows = Iterable[Sequence[Any]]

# C0, DEL and C1 can move a cursor or start an escape sequence; the others reorder what is shown.
_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(0x20), *range(0x7F, 0xA0))}
_CONTROLS |= {code: f"\\u{code:04x}" for code in (*range(0x202A, 0x202F), *range(0x2066, 0x206A))}
_TSV = _CONTROLS | {ord("\t"): "\\t", ord("\n"): "\\n", ord("\r"): "\\r", ord("\\"): "\\\\"}
_SCREEN = _CONTROLS | {ord("\t"): "\t", ord("\n"): "\n", ord("\r"): ""}
_JSON = {code: f"\\u{code:04x}" for code in _CONTROLS if code >= 0x7F}


def escape_controls(text: str) -> str:
    """Spell out control characters, so that a terminal shows them and does not obey them."""
    return text if text.isprintable() else text.translate(_SCREEN)


def cell_text(value: object) -> str:
    if value is None:
        return ""
    return value.hex() if isinstance(value, bytes) else str(value)


def text_for_people(value: object) -> str:
    """Like `cell_text`, but a JSON list of texts, such as an issue's labels, is written plainly."""
    text = cell_text(value)
    if text == "[]" or text.startswith('["'):
        import json

        try:
            return ", ".join(json.loads(text))
        except (ValueError, TypeError, RecursionError):
            pass
    return text


def write_tsv(
    out: TextIO, header: Sequence[str] | None, rows: Rows, *, formulas: bool = True
) -> None:
    """Write TSV. Without `formulas`, text that a spreadsheet would run is guarded as in CSV."""
    if header:
        write_tsv(out, None, [header], formulas=formulas)
    text_of = cell_text if formulas else _guarded_tsv_text
    for row in rows:
        cells = [text_of(value) for value in row]
        safe = [c if c.isprintable() and "\\" not in c else c.translate(_TSV) for c in cells]
        out.write("\t".join(safe) + "\n")


def write_json(out: TextIO, names: Sequence[str], rows: Rows) -> None:
    keys = distinct(names)
    for row in rows:
        out.write(json_line(dict(zip(keys, row, strict=True))) + "\n")


def json_line(record: Mapping[str, Any]) -> str:
    import json

    try:
        line = json.dumps(record, ensure_ascii=False, allow_nan=False, default=cell_text)
    except ValueError:  # SQLite has infinities, and JSON does not
        return json_line({k: str(v) if v in (1e999, -1e999) else v for k, v in record.items()})
    return line if line.isprintable() else line.translate(_JSON)


def write_csv(out: TextIO, header: Sequence[str] | None, rows: Rows, *, formulas: bool) -> None:
    import csv

    writer, on_screen = csv.writer(out), out.isatty()

    def cell(value: object) -> str:
        text = cell_text(value)
        if not formulas and isinstance(value, str) and _is_formula(text):
            text = "'" + text
        return escape_controls(text) if on_screen else text

    if header:
        writer.writerow(map(cell, header))
    writer.writerows(map(cell, row) for row in rows)


def _guarded_tsv_text(value: object) -> str:
    # TSV does not escape quotes, and a spreadsheet takes them off the start of a cell.
    if isinstance(value, str) and _is_formula(value.lstrip('"')):
        return "'" + value
    return cell_text(value)


def _is_formula(text: str) -> bool:
    return text.startswith(("\t", "\r")) or text.lstrip().startswith(("=", "+", "-", "@"))


def distinct(names: Sequence[str]) -> list[str]:
    """Number repeated names, as in `key`, `key_2`, skipping the names that are already taken."""
    result: list[str] = []
    for name in names:
        candidate, number = name, 1
        while candidate in result or (number > 1 and candidate in names):
            number += 1
            candidate = f"{name}_{number}"
        result.append(candidate)
    return result
