"""Drawing a chart or a table as PNG or SVG, with matplotlib, in the shape of a slide.

It draws what `choose` makes: lines, bars and areas. Bands, dots and rules are drawn only in HTML.
"""

import logging
import unicodedata
import warnings
from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise
from math import ceil, nan
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from rich.cells import cell_len, chop_cells

from gadak.charts.model import COLORS, Chart, Mark, Panel, Series, Table

WIDTH, HEIGHT, DPI = 12.8, 7.2, 150  # 1920 by 1080 pixels
MARGIN = 0.45  # in inches, like the two above
TEXT, MUTED, GRID = "#1b2330", "#5a6577", "#e2e5ea"
BASE_FONT = "DejaVu Sans"  # it comes with matplotlib
CELL_WIDTH = 0.61  # of an average letter of that font, as a share of its size
MAX_LABEL, MAX_DATE = 44, 12  # in letters
MAX_NOTE_LINES = 4
MARKERS = {"circle": "o", "square": "s", "triangle": "^", "diamond": "D", None: ""}
# Tried first for the letters that the base font lacks. Then any font of the system will do.
PREFERRED_FONTS = (
    "Apple SD Gothic Neo",
    "Malgun Gothic",
    "Noto Sans CJK KR",
    "Noto Sans KR",
    "NanumGothic",
    "Hiragino Sans",
    "PingFang SC",
    "Yu Gothic",
    "Microsoft YaHei",
)


def save(shown: Chart | Table, path: Path, image_format: str) -> str:
    """Write the picture, and return the letters for which the system has no font."""
    logging.getLogger("matplotlib").setLevel(logging.ERROR)  # it would log its search for fonts
    families, missing = _fonts_for(_texts(shown))
    settings: dict[Any, Any] = {
        "font.family": [*families, "sans-serif"],
        "font.size": 13,
        "text.parse_math": False,  # or text between two $ would be read as a formula
        "text.color": TEXT,
        "svg.fonttype": "none",  # text stays text
        "svg.hashsalt": "gadak",  # so that one chart always gives the same file
        "axes.labelcolor": MUTED,
        "axes.edgecolor": MUTED,
        "xtick.color": MUTED,
        "ytick.color": MUTED,
    }
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()  # a user's matplotlibrc could ask for TeX or a dark page
        matplotlib.rcParams.update(settings)
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(WIDTH, HEIGHT), dpi=DPI)
        bottom, top = _write_words(figure, shown)
        if isinstance(shown, Chart):
            _draw_chart(figure, shown, bottom, top)
        else:
            _draw_table(figure, shown, bottom, top)
        metadata = {"Date": None} if image_format == "svg" else {}
        figure.savefig(path, format=image_format, metadata=metadata)
    return missing


# Text


def _texts(shown: Chart | Table) -> Iterable[str]:
    yield from (shown.title, shown.subtitle, *shown.notes)
    if isinstance(shown, Table):
        yield from shown.names
        yield from (text for row in shown.rows for cell in row for text, _ in cell)
        return
    yield from (tick.text for tick in shown.axis.shown_ticks())
    for panel in shown.panels:
        yield from (panel.title, panel.unit, *(series.name for series in panel.series))


def _fonts_for(texts: Iterable[str]) -> tuple[list[str], str]:
    """Return the fonts that together have these texts' letters, and the letters that none has."""
    missing = {letter for text in texts for letter in _plain(text)} - {" "}
    families, first = [], (BASE_FONT, *PREFERRED_FONTS)

    def take_from(entries: Iterable[font_manager.FontEntry]) -> None:
        rank = {name: number for number, name in enumerate(first)}
        for entry in sorted(entries, key=lambda each: (rank.get(each.name, len(rank)), each.name)):
            # matplotlib's own fonts for formulas put symbols in the place of letters.
            is_own = entry.fname.startswith(matplotlib.get_data_path()) and entry.name != BASE_FONT
            if not missing or is_own or entry.style != "normal" or entry.name in families:
                continue
            with suppress(OSError, RuntimeError):
                known = font_manager.get_font(entry.fname).get_charmap()
                if found := {letter for letter in missing if ord(letter) in known}:
                    families.append(entry.name)
                    missing.difference_update(found)

    manager = font_manager.fontManager
    take_from(manager.ttflist)
    if missing:  # matplotlib keeps its list of fonts, and so misses one that was installed since
        count, listed = len(manager.ttflist), {entry.fname for entry in manager.ttflist}
        for file in set(font_manager.findSystemFonts()) - listed:
            with suppress(OSError, RuntimeError):
                manager.addfont(file)
        take_from(manager.ttflist[count:])
    return families, "".join(sorted(missing))


def _plain(text: str) -> str:
    """Put text on one line, without the control characters that XML does not allow."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    return "".join(c for c in text if unicodedata.category(c) not in ("Cc", "Cs", "Cn"))


def _wrap(text: str, width: int, most: int) -> list[str]:
    """Break text into at most so many lines of so many letters. A wide letter counts as two."""
    lines = [""]
    for word in _plain(text[: 4 * width * most]).split():
        for piece in chop_cells(word, width):
            if lines[-1] and cell_len(f"{lines[-1]} {piece}") > width:
                lines.append("")
            lines[-1] = f"{lines[-1]} {piece}".lstrip()
    if len(lines) > most:
        lines[most - 1 :] = [chop_cells(" ".join(lines[most - 1 :]), width - 1)[0].rstrip() + "…"]
    return lines


def _letters(inches: float, size: float) -> int:
    """Return how many letters of this size fit a width."""
    return max(4, int(inches * 72 / (size * CELL_WIDTH)))


def _write_words(figure: Figure, shown: Chart | Table) -> tuple[float, float]:
    """Write the title and the notes. Return the bottom and top of what is left, in inches."""
    width, top, bottom = WIDTH - 2 * MARGIN, HEIGHT - 0.35, 0.25

    def write(line: str, height: float, size: float, **style: Any) -> None:
        figure.text(MARGIN / WIDTH, height / HEIGHT, line, size=size, **style)

    for line in filter(None, _wrap(shown.title, _letters(width, 22.5), 2)):
        write(line, (top := top - 0.4) + 0.1, 21, weight="bold")
    for line in _wrap(shown.subtitle, _letters(width, 13), 2):
        write(line, (top := top - 0.28) + 0.07, 14, color=MUTED)
    notes = [note.replace("`", "") for note in shown.notes]
    if len(notes) > MAX_NOTE_LINES:  # a line each would leave the chart no room
        notes = [" ".join(notes)]
    for line in reversed(
        [line for note in notes for line in _wrap(note, _letters(width, 8.7), 12)]
    ):
        write(line, bottom, 10, color=MUTED)
        bottom += 0.18
    return bottom, top - 0.1


# Charts


def _draw_chart(figure: Figure, chart: Chart, bottom: float, top: float) -> None:
    area = (MARGIN / WIDTH, bottom / HEIGHT, 1 - 2 * MARGIN / WIDTH, (top - bottom) / HEIGHT)
    figure.set_layout_engine("constrained", rect=area, hspace=0.06, wspace=0.04)
    count = len(chart.panels)
    columns = count if chart.is_horizontal else 2 if count == 4 else 1
    grid = figure.subplots(
        count // columns,
        columns,
        squeeze=False,
        sharex=not chart.is_horizontal,
        sharey=chart.is_horizontal,
    )
    legends = [[(each.name, each.color) for each in panel.series] for panel in chart.panels]
    has_one_legend = all(legend == legends[0] for legend in legends)
    for number, (axes, panel) in enumerate(zip(grid.flat, chart.panels, strict=True)):
        handles = _draw_panel(axes, chart, panel)
        _label_axis(axes, chart, (WIDTH - 2) / columns, top - bottom)
        if panel.has_legend and (not has_one_legend or number == columns - 1):
            _add_legend(axes, panel, handles)
    for axes in grid[-1]:
        if chart.axis.title:
            axes.set_xlabel(chart.axis.title)


def _draw_panel(axes: Axes, chart: Chart, panel: Panel) -> list[Any]:
    """Draw the series, and return what stands for each in the legend."""
    along, across = (axes.yaxis, axes.xaxis) if chart.is_horizontal else (axes.xaxis, axes.yaxis)
    if panel.series[0].mark is Mark.BAR:
        handles = _draw_bars(axes, chart, panel)
    elif panel.series[0].mark is Mark.AREA:
        colors = [COLORS[series.color][0] for series in panel.series]
        heights = [_heights(series) for series in panel.series]
        handles = axes.stackplot(panel.series[0].shown_positions(), heights, colors=colors, lw=0)
        for position in chart.axis.cut_short:
            axes.axvspan(position - 1, position + 1, color="white", alpha=0.4, lw=0)
    else:
        handles = [_draw_line(axes, chart, series) for series in panel.series]
    values = [value or 0 for series in panel.series for value in series.values]
    are_whole = all(value == int(value) for value in values)
    across.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=are_whole))
    across.set_major_formatter(lambda value, _: f"{round(value, 10) + 0:,.12g}")
    across.set_label_text(_wrap(panel.unit, 30, 1)[0])
    across.grid(color=GRID)
    low, high = across.get_view_interval()
    room = 1.1 if panel.shows_values and panel.series[0].mark is Mark.BAR else 1.03
    limits = (0 if min(values) >= 0 else low, max(high, 0) * room if any(values) else 1)
    first, last = chart.span()
    if chart.is_horizontal:
        axes.set(xlim=limits, ylim=(last, first))
    else:
        axes.set(xlim=(first, last), ylim=limits)
    for axis in (along, across):
        axis.set_tick_params(length=0, pad=7)
    axes.set_axisbelow(True)
    axes.spines[["top", "right", "bottom" if chart.is_horizontal else "left"]].set_visible(False)
    width = _letters((WIDTH - 3) / len(chart.panels), 14) if chart.is_horizontal else 50
    axes.set_title("\n".join(_wrap(panel.title, width, 3)), loc="left", size=13, weight="bold")
    return list(handles)


def _heights(series: Series) -> list[float]:
    return [nan if value is None else value for value in series.values]


def _draw_line(axes: Axes, chart: Chart, series: Series) -> Any:
    color, positions, heights = COLORS[series.color][0], series.shown_positions(), _heights(series)
    style: dict[str, Any] = {"color": color, "lw": 2.4, "ms": 7, "clip_on": False}
    marker, cut_short = MARKERS[series.marker], chart.axis.cut_short
    whole = [nan if at in cut_short else y for at, y in zip(positions, heights, strict=True)]
    [line] = axes.plot(positions, whole, marker=marker, **style)
    for index, (at, value) in enumerate(zip(positions, series.values, strict=True)):
        near = slice(max(0, index - 1), index + 2)
        if at in cut_short:
            axes.plot(positions[near], heights[near], ls=(0, (2, 2)), **style)
            axes.plot([at], [heights[index]], marker=marker or "o", mfc="white", **style)
        elif value is not None and sum(each is not None for each in series.values[near]) == 1:
            axes.plot([at], [value], marker=marker or "o", **style)  # it has no line to show it
    return line


def _draw_bars(axes: Axes, chart: Chart, panel: Panel) -> list[Any]:
    stacks = list(dict.fromkeys(series.stack or n for n, series in enumerate(panel.series)))
    count = len(panel.series[0].values)
    gaps = [b - a for a, b in pairwise(panel.series[0].shown_positions())]
    thickness = min(0.78 / len(stacks), 0.16 * count) * max(0.3, min(gaps, default=1))
    ends = {stack: [0.0] * count for stack in stacks}
    draw: Any = axes.barh if chart.is_horizontal else axes.bar
    handles, tips = [], {}
    for number, series in enumerate(panel.series):
        stack, color = series.stack or number, COLORS[series.color][0]
        offset = (stacks.index(stack) - (len(stacks) - 1) / 2) * thickness
        places = [at + offset for at in series.shown_positions()]
        heights = [value or 0 for value in series.values]
        colors = [color + "66" * (at in chart.axis.cut_short) for at in series.shown_positions()]
        draw(places, heights, thickness, ends[stack], color=colors)
        handles.append(Patch(color=color))
        ends[stack] = [base + height for base, height in zip(ends[stack], heights, strict=True)]
        tips[number] = list(zip(places, ends[stack], strict=True))
    for number, index, text in panel.end_labels():
        place, end = tips[number][index]
        style: dict[str, Any] = {"textcoords": "offset points", "size": 11}
        if chart.is_horizontal:
            axes.annotate(text, (max(end, 0), place), (4, 0), va="center", **style)
        else:
            axes.annotate(text, (place, max(end, 0)), (0, 4), ha="center", **style)
    return handles


def _label_axis(axes: Axes, chart: Chart, width: float, height: float) -> None:
    ticks = list(chart.axis.shown_ticks())
    if chart.is_horizontal:
        letters = MAX_LABEL // min(2, len(chart.panels))
        lines = 2 if height / len(ticks) > 0.5 else 1
        texts = ["\n".join(_wrap(tick.text, letters, lines)) for tick in ticks]
        size = max(7, min(13, (height - 0.9) * 72 / len(ticks) / 1.35))
        axes.set_yticks([tick.position for tick in ticks], texts, size=size, color=TEXT)
        return
    # A date stays on one line. A longer name, such as a sprint's, is broken between its words.
    parts = [[tick.text] if len(tick.text) <= MAX_DATE else tick.text.split() for tick in ticks]
    longest = max(cell_len(part) for each in parts for part in each)
    if chart.axis.ticks is not None:  # periods, which can do without some of their names
        ticks = ticks[:: -ceil(len(ticks) * (longest + 1) / _letters(width - 1, 12))][::-1]
    letters = _letters((width - 1) / len(ticks), 12)
    texts = ["\n".join(_wrap(tick.text, max(letters, min(longest, MAX_DATE)), 3)) for tick in ticks]
    axes.set_xticks([tick.position for tick in ticks], texts, size=12)


def _add_legend(axes: Axes, panel: Panel, handles: list[Any]) -> None:
    names = ["\n".join(_wrap(series.name, 24, 2)) for series in panel.series]
    first = panel.series[0]
    if first.mark is Mark.AREA or (first.stack and not axes.yaxis_inverted()):
        handles, names = handles[::-1], names[::-1]  # as they lie in the stack
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.01, 1)}
    legend = axes.legend(handles, ["-"] * len(names), frameon=False, fontsize=12, **place)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(name)  # matplotlib would drop an entry whose name begins with _


# Tables


def _draw_table(figure: Figure, table: Table, bottom: float, top: float) -> None:
    rows = [table.names, *([" ".join(t for t, _ in cell) for cell in row] for row in table.rows)]
    widths = [
        max(cell_len(_plain(text)) for text in column) + 2 for column in zip(*rows, strict=True)
    ]
    size = 13 if sum(widths) <= _letters(WIDTH - 2 * MARGIN, 13) else 10
    room = _letters(WIDTH - 2 * MARGIN, size)
    most = next((n for n in range(room, 6, -1) if sum(min(w, n) for w in widths) <= room), 6)
    widths = [min(width, most) for width in widths]
    letter = (WIDTH - 2 * MARGIN) / max(room, sum(widths))
    step = min(0.45, (top - bottom) / len(rows))
    for number, row in enumerate(rows):
        left, base = MARGIN, top - (number + 1) * step
        for column, (text, width) in enumerate(zip(row, widths, strict=True)):
            is_number = column in table.numeric
            figure.text(
                (left + is_number * (width - 2) * letter) / WIDTH,
                (base + step / 2) / HEIGHT,
                _wrap(text, max(2, width - 2), 1)[0],
                size=size,
                color=TEXT if number else MUTED,
                ha="right" if is_number else "left",
                va="center_baseline",
            )
            left += width * letter
        ends = [MARGIN / WIDTH, left / WIDTH]
        figure.add_artist(Line2D(ends, [base / HEIGHT] * 2, color=GRID, lw=1))
