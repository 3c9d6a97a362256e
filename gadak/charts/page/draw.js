// Draws each panel that `charts/html.py` describes. Users' text goes only onto canvases.
"use strict";

const LINE_HEIGHT = 15;
const DASH = [5, 4];
const POINT_STYLES = { circle: "circle", square: "rect", triangle: "triangle", diamond: "rectRot" };
const family = getComputedStyle(document.body).fontFamily;
const color = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

// Breaks text into lines of at most `width` pixels. Of a very long text, the two ends are kept.
const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: `12px ${family}` });
function wrap(text, width) {
  const fits = (part) => ruler.measureText(part.trim()).width <= width;
  const words = (text ?? "").match(/\S+\s*/gu) ?? [];
  const lines = [""];
  for (const piece of words.flatMap((word) => (fits(word) ? [word] : [...word]))) {
    if (!fits(lines.at(-1) + piece)) lines.push("");
    lines[lines.length - 1] += piece;
  }
  if (lines.length > 5) lines.splice(3, lines.length - 4, "…");
  return lines.map((line) => line.trim());
}

// Returns Chart.js's datasets for one series. A band takes two.
function datasetsOf(series, number, panel) {
  const tone = color(series.color);
  const level = (value) => (value !== null && panel.log_floor ? Math.max(value, panel.log_floor) : value);
  const points = (values) => values.map((value, index) => {
    const [along, across] = [series.positions[index], level(value)];
    return panel.is_horizontal ? { x: across, y: along } : { x: along, y: across };
  });
  const isCutShort = (index) => panel.cut_short.includes(series.positions[index]);
  const isAlone = (index) => (series.values[index - 1] ?? series.values[index + 1] ?? null) === null;
  const common = {
    series, type: "line", label: series.name, data: points(series.values), stack: `own ${number}`,
    backgroundColor: tone, borderColor: tone, pointStyle: POINT_STYLES[series.marker ?? "circle"],
  };
  const filled = { ...common, pointStyle: "rect", pointRadius: 0, order: 2 };
  switch (series.mark) {
    case "bar":
      return [{
        ...filled, type: "bar", stack: series.stack ?? common.stack, maxBarThickness: panel.is_horizontal ? 32 : 72,
        backgroundColor: ({ dataIndex }) => (isCutShort(dataIndex) ? `${tone}66` : tone), legendColor: tone,
      }];
    case "area": {
      const isLowest = panel.series.find(({ mark }) => mark === "area") === series;
      return [{ ...filled, stack: "areas", fill: isLowest ? "origin" : "-1", borderWidth: 0 }];
    }
    case "band": {
      const edge = { ...filled, borderWidth: 0, backgroundColor: `${tone}44` };
      return [{ ...edge, series: null, label: "", data: points(series.lows), stack: `low ${number}` }, { ...edge, fill: "-1" }];
    }
    case "dots":
      return [{
        ...common, showLine: false, clip: false, backgroundColor: `${tone}aa`,
        pointRadius: (series.values.length > 300 ? 2 : 3.5) + (series.marker === "triangle" ? 1.5 : 0),
      }];
    default:
      return [{
        ...common, clip: false, borderWidth: series.is_dashed ? 1.5 : 2.25, borderDash: series.is_dashed ? DASH : [],
        legendStyle: series.marker ? common.pointStyle : "line", legendColor: tone,
        // A value between two gaps has no line, so it always needs its marker.
        pointRadius: ({ dataIndex }) => (series.marker || isAlone(dataIndex) ? 3.5 : 0),
        pointBackgroundColor: ({ dataIndex }) => (isCutShort(dataIndex) ? color("card") : tone),
        segment: { borderDash: (part) => ([part.p0DataIndex, part.p1DataIndex].some(isCutShort) ? DASH : undefined) },
      }];
  }
}

function scalesOf(panel, width) {
  const names = new Map(panel.ticks.map(([at, text]) => [at, panel.is_horizontal ? wrap(text, 0.38 * width) : text]));
  const stacked = panel.series.some(({ mark }) => mark === "bar" || mark === "area");
  const along = {
    type: "linear", min: panel.span[0], max: panel.span[1], offset: false, stacked,
    reverse: panel.is_horizontal, grid: { display: false, offset: false },
    title: { display: Boolean(panel.axis_title), text: panel.axis_title },
    ticks: { callback: (at) => names.get(at), autoSkip: !panel.is_horizontal, maxRotation: 0, autoSkipPadding: 12 },
    afterBuildTicks(scale) { scale.ticks = panel.ticks.map(([value]) => ({ value })); },
  };
  const ruled = panel.rules.filter((rule) => !rule.is_on_axis).map((rule) => rule.value);
  // A dashed line is only a guide, such as an even pace.
  const areWhole = panel.series.every(({ values, is_dashed }) => is_dashed || values.every((value) => Number.isInteger(value ?? 0)));
  const across = {
    type: "linear", beginAtZero: true, stacked, suggestedMax: Math.max(0, ...ruled),
    grace: panel.end_labels.length ? "8%" : 0,
    title: { display: Boolean(panel.unit), text: panel.unit }, ticks: { precision: areWhole ? 0 : undefined, maxRotation: 0 },
  };
  if (panel.log_floor) {
    Object.assign(across, {
      type: "logarithmic", min: panel.log_floor,
      ticks: { callback: (value) => `${value === panel.log_floor ? "≤ " : ""}${value.toLocaleString("en")}` },
      afterBuildTicks(scale) {
        const powers = Array.from({ length: 12 }, (_, power) => panel.log_floor * 10 ** power);
        scale.ticks = powers.filter((value) => value <= scale.max).map((value) => ({ value }));
      },
    });
  }
  return panel.is_horizontal ? { x: across, y: along } : { x: along, y: across };
}

// Names are wrapped and not cut, so a horizontal panel is as tall as they need.
function heightOf(panel, width) {
  if (!panel.is_horizontal) return 0;
  const lines = Math.max(1, ...panel.ticks.map(([, text]) => wrap(text, 0.38 * width).length));
  const bars = new Set(panel.series.map((series, number) => series.stack ?? number)).size;
  const least = panel.series.some(({ mark }) => mark === "dots") ? Math.max(50, 150 / panel.ticks.length) : 10 + 15 * bars;
  return 90 + panel.ticks.length * Math.max(least, lines * LINE_HEIGHT + 8);
}

// Draws the reference lines, and the values at the ends of bars.
const overlay = (panel) => ({
  id: "overlay",
  afterDatasetsDraw(chart) {
    const { ctx, scales: { x, y } } = chart;
    const [along, across] = panel.is_horizontal ? [y, x] : [x, y];
    const pixels = (position, value) => {
      const pair = [along.getPixelForValue(position), across.getPixelForValue(Math.max(value, across.min))];
      return panel.is_horizontal ? pair.reverse() : pair;
    };
    ctx.save();
    // An area has one colour, so a veil makes its partial periods paler.
    for (const at of panel.series.some(({ mark }) => mark === "area") ? panel.cut_short : []) {
      const [from, to] = [Math.max(at - 1, along.min), Math.min(at + 1, along.max)].map((end) => along.getPixelForValue(end));
      ctx.fillStyle = `${color("card")}66`;
      ctx.fillRect(from, across.top, to - from, across.height);
    }
    for (const rule of panel.rules) {
      const ends = rule.is_on_axis
        ? [across.min, across.max].map((value) => pixels(rule.value, value))
        : (rule.span ?? panel.span).map((position) => pixels(position, rule.value));
      Object.assign(ctx, { strokeStyle: color(rule.color), lineWidth: 1.5 });
      ctx.setLineDash(rule.is_dashed ? DASH : []);
      ctx.beginPath();
      for (const end of ends) ctx.lineTo(...end);
      ctx.stroke();
    }
    Object.assign(ctx, { font: ruler.font, fillStyle: color("text"), textBaseline: "middle" });
    // A total would be wrong once the reader has hidden a part of it.
    const isWhole = chart.data.datasets.every((_, number) => chart.isDatasetVisible(number));
    for (const [number, index, text] of isWhole ? panel.end_labels : []) {
      const series = panel.series[number];
      const bar = chart.getDatasetMeta(chart.data.datasets.findIndex((each) => each.series === series)).data[index];
      ctx.textAlign = panel.is_horizontal ? "left" : "center";
      if (panel.is_horizontal) ctx.fillText(text, Math.max(bar.x, bar.base) + 4, bar.y);
      else if (ruler.measureText(text).width < 1.3 * bar.width) ctx.fillText(text, bar.x, Math.min(bar.y, bar.base) - 8);
    }
    ctx.restore();
  },
});

function tooltipOf(panel, width) {
  const lines = (text) => wrap(text, Math.min(300, 0.6 * width));
  const isDot = (item) => item.dataset.series.mark === "dots";
  return {
    filter: (item) => Boolean(item.dataset.series),
    displayColors: !panel.series.some(({ mark }) => mark === "dots"),
    callbacks: {
      title: ([item]) => (!item || isDot(item) ? "" : lines(panel.labels[item.dataIndex])),
      label({ dataset: { series }, dataIndex }) {
        if (series.mark === "dots") return lines(series.details[dataIndex]);
        const low = series.mark === "band" ? `${series.low_texts[dataIndex]} to ` : "";
        return `${series.name || panel.unit}: ${low}${series.texts[dataIndex]}`;
      },
      afterLabel(item) {
        const detail = item.dataset.series.details[item.dataIndex];
        return detail && !isDot(item) ? lines(detail) : "";
      },
    },
  };
}

function legendOf(panel) {
  const entries = (chart) => Chart.defaults.plugins.legend.labels.generateLabels(chart)
    .filter(({ text }) => text)
    .sort((one, other) => one.datasetIndex - other.datasetIndex)
    .map((entry) => {
      const { legendColor, legendStyle, borderDash } = chart.data.datasets[entry.datasetIndex];
      const isLine = legendStyle === "line";
      return {
        ...entry, fillStyle: legendColor ?? entry.fillStyle, pointStyle: legendStyle ?? entry.pointStyle,
        lineDash: isLine ? borderDash.map((length) => length / 2) : [], lineWidth: isLine ? 2 : 0,
      };
    });
  return { display: panel.has_legend, position: "bottom", labels: { usePointStyle: true, boxHeight: 9, generateLabels: entries } };
}

// Lays each link over its dot, and shows the tooltip of the dot that is pointed at or in focus.
function placeLinks(chart, plot) {
  const links = [...plot.querySelectorAll(".dot")];
  const dots = chart.data.datasets.flatMap(({ series }, datasetIndex) =>
    (series?.mark === "dots" ? series.details : []).map((_, index) => {
      const { x, y } = chart.getDatasetMeta(datasetIndex).data[index];
      return { datasetIndex, index, x, y };
    })).map((dot, number) => ({ ...dot, link: links[number] }));
  if (!dots.length) return;

  let current = null;
  function pick(dot) {
    if (dot === current) return;
    current?.link.classList.remove("picked");
    current = dot;
    dot?.link.classList.add("picked");
    chart.tooltip.setActiveElements(dot ? [dot] : [], dot ?? {});
    chart.render();
  }
  function nearest(event, reach) {
    const { left, top } = chart.canvas.getBoundingClientRect();
    const distance = (dot) => Math.hypot(left + dot.x - event.clientX, top + dot.y - event.clientY);
    const best = dots.reduce((one, other) => (distance(other) < distance(one) ? other : one));
    return distance(best) <= reach ? best : null;
  }
  let touch = null; // the dot under the last finger, and whether it was showing already
  for (const dot of dots) {
    dot.link.classList.remove("picked");
    dot.link.style.left = `${(100 * dot.x) / chart.width}%`;
    dot.link.style.top = `${(100 * dot.y) / chart.height}%`;
    dot.link.onfocus = () => touch || pick(dot);
    dot.link.onblur = () => touch || pick(null);
  }
  // Where links overlap, the one whose dot is nearest comes to the front and takes the click.
  plot.onpointermove = (event) => { if (event.pointerType !== "touch") pick(nearest(event, 8)); };
  plot.onpointerleave = (event) => { if (event.pointerType !== "touch") pick(null); };
  // A finger covers several dots, so a first tap only shows the nearest, and a second follows it.
  plot.onpointerdown = (event) => {
    const dot = nearest(event, 20);
    touch = event.pointerType === "touch" ? { dot, isSecond: dot === current } : null;
  };
  plot.onclick = (event) => {
    if (!touch) return;
    const { dot, isSecond } = touch;
    touch = null;
    event.preventDefault();
    pick(dot);
    if (isSecond) dot?.link.click();
  };
}

function draw() {
  document.body.classList.add("scripted");
  Object.assign(Chart.defaults, { color: color("muted"), borderColor: color("line"), animation: false, locale: "en" });
  Chart.defaults.font.family = family;
  const plots = [...document.querySelectorAll(".plot")].map((plot) => {
    const panel = JSON.parse(plot.querySelector("script").textContent);
    const height = heightOf(panel, plot.clientWidth);
    plot.style.minHeight = height ? `${height}px` : "";
    return [plot, panel];
  });
  // A box may be as tall as the one beside it, so every height is set before any chart is drawn.
  for (const [plot, panel] of plots) {
    const [canvas, width] = [plot.querySelector("canvas"), plot.clientWidth];
    Chart.getChart(canvas)?.destroy();
    Object.assign(canvas, { width, height: plot.clientHeight });
    // A rule has an empty dataset, which puts it in the legend.
    const rules = panel.rules.map((rule) => ({
      type: "line", label: rule.name, data: [], borderColor: color(rule.color), legendStyle: "line", borderDash: rule.is_dashed ? DASH : [],
    }));
    const axis = panel.is_horizontal ? "y" : "x";
    const options = {
      responsive: false, indexAxis: axis, scales: scalesOf(panel, width),
      interaction: { mode: "index", intersect: false, axis },
      layout: { padding: { top: 6, right: 8 } },
      plugins: { tooltip: tooltipOf(panel, width), legend: legendOf(panel) },
      ...(plot.querySelector(".dot") && { events: [] }), // the links take the pointer's events
    };
    const datasets = [...panel.series.flatMap((series, number) => datasetsOf(series, number, panel)), ...rules];
    placeLinks(new Chart(canvas, { type: "line", data: { datasets }, options, plugins: [overlay(panel)] }), plot);
  }
}

// How names wrap depends on the width, and colours on the medium, so a change of either draws anew.
draw();
let drawnWidth = innerWidth;
addEventListener("resize", () => {
  if (innerWidth !== drawnWidth) draw();
  drawnWidth = innerWidth;
});
for (const medium of ["print", "screen and (prefers-color-scheme: dark)"]) {
  matchMedia(medium).addEventListener("change", draw);
}
document.addEventListener("toggle", draw, true); // opening a <details> can change a box's height
