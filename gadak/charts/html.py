"""Drawing charts in HTML, with Chart.js, and the templates that every page of gadak shares."""

import base64
import hashlib
from dataclasses import asdict
from importlib.resources import files

import jinja2

from gadak.charts.model import COLORS, Chart, Panel, Shown, day_text, number_text
from gadak.query.formats import escape_controls


def templates(*packages: str) -> jinja2.Environment:
    """Return the templates in `page/` of these packages and of this one.

    Every value is escaped, unless a template marks it as safe.
    """
    loaders = [jinja2.PackageLoader(package, "page") for package in (*packages, "gadak.charts")]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        finalize=_without_controls,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(digest=_digest, number=number_text, date=day_text)
    environment.tests.update(web_address=is_web_address)
    environment.globals.update(look=_look, chart_scripts=_scripts, drawing_data=_drawing_data)
    return environment


def _without_controls(value: object) -> object:
    """Spell out control characters, since one in a name could reverse the sentence around it."""
    return escape_controls(value) if type(value) is str else value


def chart_page(shown: Shown) -> str:
    """Return one HTML file that shows a chart, a table or headlines, and needs nothing else."""
    return templates().get_template("chart_page.html").render(shown=shown)


def is_web_address(url: str | None) -> bool:
    # A mirror may come from someone else, so a `javascript:` address must not become a link.
    return (url or "").lower().startswith(("https://", "http://"))


def _asset(name: str) -> str:
    return files("gadak.charts").joinpath(name).read_text("utf-8")


def _look() -> str:
    """Return the style sheet that all pages share, with the charts' colours as variables."""
    light, dark = (
        " ".join(f"--{name}: {pair[side]};" for name, pair in COLORS.items()) for side in (0, 1)
    )
    return (
        f":root {{ {light} }}\n"
        f"@media screen and (prefers-color-scheme: dark) {{ :root {{ {dark} }} }}\n"
        + _asset("page/look.css")
    )


def _scripts() -> list[str]:
    library = f"/*\n{_asset('vendor/LICENSE.md')}*/\n{_asset('vendor/chart.umd.min.js')}"
    return [library, _asset("page/draw.js")]


def _digest(text: str) -> str:
    """Return the hash by which a page's security policy allows one script or style sheet."""
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _drawing_data(chart: Chart, panel: Panel) -> dict[str, object]:
    """Return what `draw.js` needs for one panel."""
    return {
        "labels": list(chart.axis.labels),
        "ticks": chart.axis.shown_ticks(),
        "span": chart.span(),
        "axis_title": chart.axis.title,
        "cut_short": sorted(chart.axis.cut_short),
        "is_horizontal": chart.is_horizontal,
        "unit": panel.unit,
        "log_floor": panel.log_floor,
        "has_legend": panel.has_legend,
        "end_labels": panel.end_labels(),
        "rules": [asdict(rule) for rule in panel.rules],
        "series": [
            vars(series)
            | {
                "positions": list(series.shown_positions()),
                "texts": [number_text(value) for value in series.values],
                "low_texts": [number_text(value) for value in series.lows],
                "urls": None,  # the links are in the page
            }
            for series in panel.series
        ],
    }
