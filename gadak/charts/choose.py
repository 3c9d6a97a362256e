"""Choosing how to show a result: as which chart, as a table, or as a few large figures."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count, cycle
from typing import Any, NamedTuple

from gadak.base import times
from gadak.base.errors import UsageError
from gadak.charts.layout import (
    Layout,
    Measure,
    NothingToDraw,
    find_layout,
    listed,
    lowered,
    metric_measures,
    words,
)
from gadak.charts.model import (
    SERIES_COLORS,
    Axis,
    Cell,
    Chart,
    Headline,
    Headlines,
    Mark,
    Panel,
    Series,
    Shown,
    Table,
    TextAnswer,
    number_text,
)
from gadak.charts.result import Result, moment_text, period_text
from gadak.metrics.answer import Figures
from gadak.metrics.compiler import OTHER
from gadak.metrics.registry import ISSUES
from gadak.query.base_reader import REMEDY
from gadak.query.formats import text_for_people
from gadak.query.keys import keys_in_cell

MAX_SERIES = len(SERIES_COLORS)
MAX_BARS = 20
MAX_PANELS = 4
MAX_MARKERS = 40  # on a longer line they would hide it
MAX_VALUE_LABELS = 30
MAX_PAGE_ROWS = 5_000
MAX_PICTURE_ROWS = 15
UNSET = "(none)"

_STAMP = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z", re.ASCII)

Values = list[float | None]


def for_page(result: Result, kind: str | None, title: str | None) -> Shown:
    """Choose for HTML, where a list of issues reads better as a table. `kind` is `--chart`."""
    result, figures = _with_plain_notes(result), result.about.figures
    if kind is None and figures:
        question = figures.plan.question
        if not (question.every or figures.plan.by or question.issues):
            return _headlines(result, figures, title)
    try:
        if kind == "table" or (kind is None and _is_a_list(result)):
            return _table(result, title, MAX_PAGE_ROWS)
        return _chart(result, kind, title)
    except NothingToDraw:
        if kind and result.rows and not figures:
            raise
        table = _table(result, title, MAX_PAGE_ROWS)
        if figures and result.rows:
            return TextAnswer(table.title, "Every figure is unknown.", table.subtitle, table.notes)
        return table


def for_picture(result: Result, kind: str | None, title: str | None) -> Chart | Table:
    result = _with_plain_notes(result)
    # Whoever sees a slide cannot run the command that a caveat ends with.
    result = result._replace(notes=[note.removesuffix(REMEDY) for note in result.notes])
    if kind == "table":
        untitled = "Issues" if "key" in result.names and not result.about.figures else None
        return _table(result, title or result.about.title or untitled, MAX_PICTURE_ROWS)
    return _chart(result, kind, title)


def _with_plain_notes(result: Result) -> Result:
    """In the notes on unknown figures, name each as the chart does, and not by its column."""
    if not (figures := result.about.figures):
        return result
    labels = {result.names[m.column]: lowered(m.label) for m in metric_measures(result, figures)}
    notes = []
    for note in result.notes:
        subject, verb, reason = note.partition(" unknown where ")
        if verb:
            subject = re.sub(r"[^ ,]+", lambda word: labels.get(word[0], word[0]), subject)
            note = subject[:1].upper() + subject[1:] + verb + reason
        notes.append(note)
    return result._replace(notes=notes)


def _is_a_list(result: Result) -> bool:
    """Tell whether a chart would lose what the reader came for: issues, or many details."""
    if "key" in result.names or "summary" in result.names:
        return True
    if result.about.figures:
        return False
    layout = find_layout(result)
    return len(result.rows) == 1 or (len(layout.measures) > 3 and not layout.timeline)


# Tables and headlines


def _table(result: Result, title: str | None, most: int) -> Table:
    rows, notes = result.rows[:most], list(result.notes)
    if len(result.rows) > most:
        notes.insert(0, f"Showing the first {most:,} of {len(result.rows):,} rows.")
    numeric = {
        column
        for column in range(len(result.names))
        if {type(row[column]) for row in rows} & {int, float, str} in ({int}, {float}, {int, float})
    }
    headings = [words(name) for name in result.names]
    if figures := result.about.figures:
        for measure in metric_measures(result, figures):
            headings[measure.column] = _with_unit(measure)
        if title is None and result.rows:
            layout = find_layout(result)
            title = listed(layout.measures) + layout.breakdown
    return Table(
        title or result.about.title,
        headings,
        [[_cell(result, value) for value in row] for row in rows],
        numeric,
        result.subtitle,
        notes,
    )


def _with_unit(measure: Measure) -> str:
    unit = lowered(measure.unit)
    is_plain = unit == ISSUES or measure.label.endswith(unit)
    return measure.label if is_plain else f"{measure.label}, {unit}"


def _cell(result: Result, value: object) -> Cell:
    if keys := keys_in_cell(value):
        return [(key, result.urls.get(key)) for key in keys]
    if isinstance(value, float):
        return [(number_text(value), None)]
    text = text_for_people(value)
    if _STAMP.fullmatch(text):
        with suppress(ValueError, OverflowError):
            text = moment_text(times.parse(text).astimezone(result.known_until.tzinfo))
    return [(text, None)]


def _headlines(result: Result, figures: Figures, title: str | None) -> Headlines:
    [row], plan, items = result.rows, figures.plan, []
    for measure in metric_measures(result, figures):
        value, change = row[measure.column], ""
        if measure.before is not None and None not in (value, before := row[measure.before]):
            direction = "up" if value > before else "down"
            same = number_text(value) == number_text(before)
            change = "as before" if same else f"{direction} from {number_text(before)}"
        items.append(Headline(measure.label, number_text(value), measure.unit.lower(), change))
    notes = [f"The period before is {period_text(each)}." for each in plan.earlier if each]
    return Headlines(title or "", items, result.subtitle, [*notes, *result.notes])


# Charts


class _Grid(NamedTuple):
    """The rows, placed on the axis and divided among the series."""

    axis: Axis
    rows: dict[str, dict[int, Sequence[Any]]]  # by the name of the group, and then by slot
    rest: list[dict[int, Sequence[Any]]]  # the groups that are too many to have a series each


def _chart(result: Result, kind: str | None, title: str | None) -> Chart:
    if not result.rows:
        raise NothingToDraw("The result has no rows, so there is nothing to draw.")
    if result.about.counted_by:
        column = result.names.index(result.about.counted_by)  # gadak's own words, as came_and_went
        rows = [(*row[:column], words(row[column]), *row[column + 1 :]) for row in result.rows]
        result = _counted(result._replace(rows=rows), result.about.counted_by)
    try:
        layout = find_layout(result)
    except NothingToDraw as error:
        others = [name for name in result.names if name not in ("key", "as_of")]
        if kind is None or "key" not in result.names or not others:
            raise NothingToDraw(f"{error} {_ADVICE}") from None
        result = _counted(result, others[0])
        layout = find_layout(result)
    notes = [*(layout.timeline.notes if layout.timeline else ()), *layout.notes]
    unknown = [
        each
        for each in layout.measures
        if all(_number(row[each.column]) is None for row in result.rows)
    ]
    if unknown == layout.measures:
        raise NothingToDraw("Every figure is unknown, so there is nothing to draw.")
    if unknown:
        notes.append(f"Unknown, and so not drawn: {lowered(listed(unknown))}.")
        layout = layout._replace(measures=[m for m in layout.measures if m not in unknown])
    is_horizontal = layout.timeline is None and kind in (None, "bar")
    sets = _measure_sets(result, layout, kind, notes)
    grid = _grid(result, layout, notes)
    panels = [_panel(layout, grid, each, kind, len(sets) > 1, notes) for each in sets]
    shown = [measure for each in sets for measure in each]
    if any(value is None for panel in panels for each in panel.series for value in each.values):
        gap = "A dash or a missing bar" if panels[0].series[0].mark is Mark.BAR else "A gap"
        notes.append(f"{gap} means that there is no figure, which is not the same as 0.")
    return Chart(
        title or result.about.title or listed(shown) + layout.breakdown,
        grid.axis,
        panels,
        " · ".join([result.subtitle, *layout.scope]),
        list(dict.fromkeys([*notes, *result.notes])),
        is_horizontal,
    )


_ADVICE = (
    "For a list of issues, --chart bar counts them by the column after the key, and --chart table"
    " shows the rows."
)


def _counted(result: Result, name: str) -> Result:
    """Turn a list of issues into their number for each value of a column."""
    kept = [result.names.index(each) for each in ("as_of", name) if each in result.names]
    key = result.names.index("key")
    issues = dict.fromkeys((row[key], *(row[n] for n in kept)) for row in result.rows)
    counts = Counter(issue[1:] for issue in issues).most_common()
    names = [*(result.names[n] for n in kept), "issues"]
    rows = [(*cell, number) for cell, number in counts]
    return result._replace(names=names, rows=rows, about=result.about._replace(counted_by=name))


def _measure_sets(
    result: Result, layout: Layout, kind: str | None, notes: list[str]
) -> list[list[Measure]]:
    """Divide the figures among the panels, so that each panel has one unit."""
    sets: dict[object, list[Measure]] = {}
    for measure in layout.measures:
        # Different figures are not parts of a whole, and a panel has only one kind of series.
        is_metric_area = kind == "area" and result.about.figures
        is_alone = layout.groups or measure.before is not None or is_metric_area
        sets.setdefault(measure.column if is_alone else measure.scale, []).append(measure)
    kept = [each[:MAX_SERIES] for each in sets.values()][:MAX_PANELS]
    if "key" in result.names and not layout.timeline:  # the issues' names take most of the room
        kept = [[layout.measures[0]]]
    if left_out := [each for each in layout.measures if not any(each in shown for shown in kept)]:
        notes.append(f"Not drawn: {lowered(listed(left_out))}.")
    return kept


def _grid(result: Result, layout: Layout, notes: list[str]) -> _Grid:
    def size(row: Sequence[Any]) -> float:
        return abs(_number(row[layout.measures[0].column]) or 0)

    rows = result.rows
    if layout.timeline:
        axis, slots = layout.timeline.axis, layout.timeline.slots
    else:
        joint = " " if "key" in result.names else " · "
        names = [_name(row, layout.categories, joint) for row in rows]
        # Without groups each row is a bar, so that namesakes keep one each.
        bars: list[Any] = list(names) if layout.groups else list(range(len(rows)))
        label_of = dict(zip(bars, names, strict=True))
        kept = list(label_of)
        sizes = defaultdict[Any, float](float)
        for bar, row in zip(bars, rows, strict=True):
            sizes[bar] += size(row)
        if result.about.figures and layout.groups and layout.measures[0].adds_up:
            kept.sort(key=lambda bar: -sizes[bar])  # the rows come by the size of each part
        if len(kept) > MAX_BARS:
            largest = set(sorted(sizes, key=lambda bar: -sizes[bar])[:MAX_BARS])
            notes.append(f"Showing the {MAX_BARS} largest of {len(kept):,}.")
            kept = [bar for bar in kept if bar in largest]
        rank = _ranking(result, layout.categories)
        kept.sort(key=lambda bar: rank(label_of[bar]))
        labels, slot_of = [label_of[bar] for bar in kept], {bar: n for n, bar in enumerate(kept)}
        axis = Axis(labels)
        slots = [slot_of.get(bar, -1) for bar in bars]
    groups: dict[str, dict[int, Sequence[Any]]] = {}
    for slot, row in zip(slots, rows, strict=True):
        if slot >= 0:
            name = first = _name(row, layout.groups, " · ")
            for number in count(2):  # two people can have one name
                if slot not in groups.get(name, ()):
                    break
                name = f"{first} ({number})"
            groups.setdefault(name, {})[slot] = row
    if len(groups) > 1 and not any(
        row[each.column] for row in groups.get(UNSET, {}).values() for each in layout.measures
    ):
        groups.pop(UNSET, None)  # a metric has this group in a period in which nothing happened
    names = sorted(groups, key=lambda name: -sum(map(size, groups[name].values())))
    most = MAX_SERIES if len(names) <= MAX_SERIES else MAX_SERIES - 1
    shown, rest = names[:most], names[most:]
    shown.sort(key=_ranking(result, layout.groups))
    return _Grid(axis, {name: groups[name] for name in shown}, [groups[name] for name in rest])


def _name(row: Sequence[Any], columns: Sequence[int], joint: str) -> str:
    texts = (
        number_text(row[n]) if isinstance(row[n], float) else text_for_people(row[n])
        for n in columns
    )
    return joint.join(" ".join(text.split()) or UNSET for text in texts)


def _ranking(result: Result, columns: Sequence[int]) -> Callable[[str], tuple[bool, int]]:
    """Return a sort key that puts statuses and the like in their order, and the rest last."""
    order = result.orders.get(result.names[columns[0]], []) if len(columns) == 1 else []
    return lambda name: (name == OTHER, order.index(name) if name in order else len(order))


def _number(value: Any) -> float | None:
    """Return a figure, or None if it is NULL or so near infinity that no scale can hold it."""
    return value if value is not None and abs(value) < 1e300 else None


def _values(axis: Axis, cells: dict[int, Sequence[Any]], column: int, absent: int | None) -> Values:
    return [_number(cells[n][column]) if n in cells else absent for n in range(len(axis.labels))]


def _panel(
    layout: Layout,
    grid: _Grid,
    measures: Sequence[Measure],
    kind: str | None,
    has_others: bool,
    notes: list[str],
) -> Panel:
    first, timeline = measures[0], layout.timeline
    named = _group_values(grid, first, notes) if layout.groups else _figure_values(grid, measures)
    if layout.groups and first.before is not None:
        notes.append("The periods before are not drawn.")
    columns = list(zip(*(values for _, values in named), strict=True))
    are_parts = bool(layout.groups and first.adds_up) and all(
        (value or 0) >= 0 for column in columns for value in column
    )
    mark = Mark(kind) if kind else _default_mark(layout, first, columns, are_parts)
    if mark is Mark.AREA:
        if len(named) > 1 and (first.adds_up is False or first.before is not None):
            raise UsageError(
                "These figures do not add up, so areas cannot stack. Try --chart line."
            )
        # A stack with an unknown part has no known height.
        whole = [None not in column for column in columns]
        named = [
            (
                name,
                [
                    value if is_whole else None
                    for value, is_whole in zip(values, whole, strict=True)
                ],
            )
            for name, values in named
        ]
    has_markers = mark is Mark.LINE and len(columns) <= MAX_MARKERS
    colors, markers = iter(SERIES_COLORS), cycle(("circle", "square", "triangle", "diamond"))
    series = [
        Series(
            name if layout.groups or len(named) > 1 else "",
            mark,
            "grey" if name in (OTHER, _BEFORE) else next(colors),
            values,
            timeline.positions if timeline else None,
            stack="parts" if are_parts and mark is not Mark.LINE else None,
            marker=next(markers) if has_markers else None,
        )
        for name, values in named
    ]
    unit = first.unit or (first.label if len(measures) == 1 else "Count" * (first.scale == "count"))
    bars = len(columns) * (1 if are_parts else len(series))
    title = listed(measures) if has_others else ""
    return Panel(unit, series, title=title, shows_values=bars <= MAX_VALUE_LABELS)


def _default_mark(
    layout: Layout, measure: Measure, columns: Sequence[Sequence[float | None]], are_parts: bool
) -> Mark:
    if layout.timeline is None or layout.timeline.is_sprints or len(columns) == 1:
        return Mark.BAR
    is_known = not any(None in column for column in columns)
    can_stack = are_parts or (len(columns[0]) == 1 and measure.adds_up)
    return Mark.AREA if measure.is_level and can_stack and is_known else Mark.LINE


_BEFORE = "The period before"


def _figure_values(grid: _Grid, measures: Sequence[Measure]) -> list[tuple[str, Values]]:
    """Return a series for each figure, where there are no groups."""
    cells, first = grid.rows[""], measures[0]
    named = [(m.label, _values(grid.axis, cells, m.column, m.if_absent)) for m in measures]
    if first.before is not None:
        before = _values(grid.axis, cells, first.before, None)
        return [("This period", named[0][1]), (_BEFORE, before)]
    return named


def _group_values(grid: _Grid, measure: Measure, notes: list[str]) -> list[tuple[str, Values]]:
    """Return a series for each of the largest groups, and one for the rest if they add up."""

    def values_of(cells: dict[int, Sequence[Any]]) -> Values:
        return _values(grid.axis, cells, measure.column, measure.if_absent)

    named = {name: values_of(cells) for name, cells in grid.rows.items()}
    if grid.rest and measure.adds_up:
        parts = [*map(values_of, grid.rest), *([named.pop(OTHER)] if OTHER in named else [])]
        named[OTHER] = [
            None if None in column else sum(column) for column in zip(*parts, strict=True)
        ]
        notes.append(f"{OTHER} adds up the {len(grid.rest):,} smallest groups.")
    elif grid.rest:
        notes.append(f"Showing the {len(named)} largest of {len(named) + len(grid.rest):,} groups.")
    return list(named.items())
