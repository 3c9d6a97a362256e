// Draws the rows that each chart's SQL gave. Jira's text goes only onto canvases, never into HTML.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const DAY = 86400000;
const [since, until] = [data.since, data.until].map(Date.parse);
const font = `12px ${getComputedStyle(document.body).fontFamily}`;
const LINE_HEIGHT = 15;

const color = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
const days = (n) => `${n} ${n === 1 ? "day" : "days"}`;

// The page names each day in the calendar's zone, which need not be the reader's.
const formatDay = (day, parts) =>
  new Date(day).toLocaleDateString("en-GB", { timeZone: "UTC", month: "short", ...parts });
const fullDate = (day) => formatDay(day, { day: "numeric", year: "numeric" });
const tickDate = (day) =>
  formatDay(day, until - since > 400 * DAY ? { year: "numeric" } : { day: "numeric" });

// Breaks text into lines of at most `width` pixels. Of a very long text, the two ends are kept.
const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font });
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

const series = (label, tone, values, more) => ({
  label, data: values, backgroundColor: color(tone), borderColor: color(tone), maxBarThickness: 32, ...more,
});
const amounts = (text, more) => ({
  type: "linear", beginAtZero: true, title: { display: true, text }, ticks: { precision: 0 }, ...more,
});
const dayLabels = {
  grid: { display: false },
  ticks: { maxRotation: 0, maxTicksLimit: 7, autoSkipPadding: 16 },
};
const timeline = {
  type: "linear", min: since, max: until, grid: { display: false },
  ticks: {
    callback: (value) => tickDate(data.days[new Date(value).toISOString()]),
    maxRotation: 0, autoSkipPadding: 16,
  },
  afterBuildTicks(axis) { axis.ticks = data.ticks.map((at) => ({ value: Date.parse(at) })); },
};
const logDays = {
  type: "logarithmic", min: 0.1, title: { display: true, text: "Days (log scale)" },
  ticks: { callback: (value) => (value < 1 ? "≤ 0.1" : value.toLocaleString("en")) },
  afterBuildTicks(axis) {
    axis.ticks = [0.1, 1, 10, 100, 1000, 10000].filter((n) => n <= axis.max).map((value) => ({ value }));
  },
};
const together = { mode: "index", intersect: false };
const noLegend = { display: false };

// An axis with a name for each row. Names are wrapped, not cut, so that they tell the rows apart.
function nameAxis(names, plotWidth, minRowHeight) {
  const labels = names.map((name) => wrap(name, 0.38 * plotWidth));
  const lines = Math.max(...labels.map((label) => label.length));
  return {
    height: 90 + names.length * Math.max(minRowHeight, lines * LINE_HEIGHT + 8),
    axis: { grid: { display: false }, ticks: { autoSkip: false, callback: (row) => labels[row] } },
  };
}

// The median and the 85th percentile as lines. `ends` gives a line's two ends for its days.
function percentiles(ends) {
  const [cycle] = data.rows.cycle;
  const line = (label, value, borderDash) =>
    series(`${label}: ${days(value)}`, "muted", ends(value), {
      type: "line", borderDash, borderWidth: 1.5, pointRadius: 0, pointStyle: "line",
    });
  return cycle ? [line("Median", cycle.p50, []), line("85th percentile", cycle.p85, [5, 4])] : [];
}

// Options for a chart whose dots are issues. The links over the dots take the pointer's events.
const issueDots = (plotWidth) => ({
  type: "scatter",
  events: [],
  tooltip: {
    displayColors: false,
    callbacks: { title: () => "", label: ({ raw }) => wrap(raw.link.ariaLabel, Math.min(300, 0.6 * plotWidth)) },
  },
});

// Each is given its rows, its width, and the links that belong to the rows.
const charts = {
  flow(rows) {
    const bands = data.bands.filter(({ column }) => rows.some((row) => row[column])).reverse();
    // A board may have several columns of one category. Each is a little paler than the one below.
    const shade = (band, index) => {
      const alike = bands.slice(0, index).filter((other) => other.category === band.category);
      return color(band.category) + ["ff", "a8", "60"][alike.length % 3];
    };
    return {
      type: "line",
      datasets: bands.map((band, index) =>
        series(band.label, band.category, rows.map((row) => ({ x: Date.parse(row.at), y: row[band.column] })), {
          backgroundColor: shade(band, index), fill: index ? "-1" : "origin", pointRadius: 0, borderWidth: 0,
        })),
      scales: { x: timeline, y: amounts("Issues", { stacked: true }) },
      interaction: together,
      tooltip: {
        callbacks: {
          title: ([{ dataIndex }]) =>
            dataIndex === rows.length - 1 ? "At the period's end" : `As ${fullDate(data.days[rows[dataIndex].at])} began`,
        },
      },
    };
  },

  throughput: (rows) => ({
    type: "bar",
    labels: rows.map((row) => tickDate(data.days[row.at])),
    datasets: [
      series("Created", "new", rows.map((row) => row.created), { stack: "in" }),
      series("Resolved", "done", rows.map((row) => row.resolved), { stack: "out" }),
      series("Discarded", "unknown", rows.map((row) => row.discarded), { stack: "out" }),
    ].filter((dataset, index) => index < 2 || dataset.data.some(Boolean)),
    scales: { x: { ...dayLabels, stacked: true }, y: amounts("Issues", { stacked: true }) },
    interaction: together,
    tooltip: { callbacks: { title: ([item]) => `From ${fullDate(data.days[rows[item.dataIndex].at])}` } },
  }),

  cycle(rows, width, links) {
    // A few very old issues would press all the others onto the axis.
    const skewed = rows.some((row) => row.days > 10 * Math.max(1, row.p85));
    const level = (value) => (skewed ? Math.max(value, logDays.min) : value);
    const dots = rows.map((row, index) => ({ x: Date.parse(row.finished_at), y: level(row.days), link: links[index] }));
    return {
      ...issueDots(width),
      datasets: [
        series("Issue", "done", dots, {
          backgroundColor: color("done") + "99", pointRadius: rows.length > 300 ? 2 : 3.5, clip: false,
        }),
        ...percentiles((y) => [since, until].map((x) => ({ x, y: level(y) }))),
      ],
      scales: { x: timeline, y: skewed ? logDays : amounts("Days") },
    };
  },

  ageing(rows, width, links) {
    const statuses = [...new Set(rows.map((row) => row.status))];
    const { axis, height } = nameAxis(statuses, width, 50);
    const dots = rows.map((row, index) => {
      // Spread over the status's row, so that issues of one age do not hide each other.
      const offset = (((index + 2) % 5) - 2) * 0.16;
      return { x: row.age_days, y: statuses.indexOf(row.status) + offset, stale: row.stale, link: links[index] };
    });
    const [min, max] = [-0.5, statuses.length - 0.5];
    return {
      ...issueDots(width),
      height,
      datasets: [
        series("Moving", "inprogress", dots.filter((dot) => !dot.stale), { pointRadius: 4.5, clip: false }),
        series("Stale", "alert", dots.filter((dot) => dot.stale), { pointRadius: 5.5, pointStyle: "triangle", clip: false }),
        ...percentiles((x) => [{ x, y: min }, { x, y: max }]),
      ],
      scales: {
        x: amounts("Days since work started"),
        y: {
          ...axis, min, max, reverse: true,
          afterBuildTicks: (scale) => { scale.ticks = statuses.map((_, value) => ({ value })); },
        },
      },
    };
  },

  statuses(rows, width) {
    const labels = rows.map((row) => row.status);
    const { axis, height } = nameAxis(labels, width, 24);
    return {
      type: "bar", indexAxis: "y", labels, height, legend: noLegend,
      datasets: [
        series("Mean days", "new", rows.map((row) => row.mean_days), {
          backgroundColor: rows.map((row) => color(row.category)),
        }),
      ],
      scales: { x: amounts("Mean days per issue"), y: axis },
      tooltip: { callbacks: { afterLabel: (item) => `Issues: ${rows[item.dataIndex].issues}` } },
    };
  },

  sprints(latestFirst, width) {
    const rows = [...latestFirst].reverse();
    const labels = rows.map((row) => row.sprint);
    const { axis, height } = nameAxis(labels, width, 24);
    const points = data.sprint_unit === "points";
    const values = (column) => rows.map((row) => row[points ? `${column}_points` : column]);
    return {
      type: "bar", indexAxis: "y", labels, height,
      datasets: [
        series("Committed", "inprogress", values("committed"), { stack: "taken" }),
        series("Added later", "added", values("added"), { stack: "taken" }),
        series("Delivered", "done", values("delivered"), { stack: "delivered" }),
      ],
      scales: { x: amounts(points ? "Story points" : "Issues", { stacked: true }), y: { ...axis, stacked: true } },
      interaction: { ...together, axis: "y" },
    };
  },

  burndown(rows) {
    const seldomEstimates = data.rows.sprints.length > 0 && data.sprint_unit === "issues";
    const unit = !seldomEstimates && rows.some((row) => row.points) ? "points" : "issues";
    const first = Date.parse(rows[0].day);
    // The axis goes on to the planned end, unless that is implausibly far.
    const planned = (Date.parse(data.sprint_end) - first) / DAY;
    const hasPlan = planned > 0 && planned < 120;
    const labels = Array.from({ length: Math.max(rows.length, hasPlan ? planned + 1 : 0) }, (_, day) =>
      formatDay(first + day * DAY, { day: "numeric" }));
    const evenPace = labels.map((_, day) => (day <= planned ? rows[0][unit] * (1 - day / planned) : null));
    const line = { pointRadius: 0, borderWidth: 1.5, pointStyle: "line" };
    return {
      type: "line", labels,
      datasets: [
        series("Left", "inprogress", rows.map((row) => row[`${unit}_left`]), { pointRadius: 3, clip: false }),
        series("In the sprint", "new", rows.map((row) => row[unit]), line),
        ...(hasPlan ? [series("Even pace", "muted", evenPace, { ...line, borderDash: [5, 4] })] : []),
      ],
      scales: { x: dayLabels, y: amounts(unit === "points" ? "Story points" : "Issues") },
      interaction: together,
    };
  },

  reopens(rows, width) {
    const labels = rows.map((row) => `${row.epic_key ?? "No epic"} ${row.summary ?? ""}`.trim());
    const { axis, height } = nameAxis(labels, width, 24);
    const keys = (row) => row.most_reopened + (row.issues > 5 ? ` and ${row.issues - 5} more` : "");
    return {
      type: "bar", indexAxis: "y", labels, height, legend: noLegend,
      datasets: [series("Reopens", "alert", rows.map((row) => row.reopens))],
      scales: { x: amounts("Reopens"), y: axis },
      tooltip: {
        callbacks: {
          title: ([item]) => wrap(item.label, width / 2),
          afterLabel: (item) => wrap(keys(rows[item.dataIndex]), width / 2),
        },
      },
    };
  },
};

// Lays each issue's link over its dot, and shows the tooltip of the link that is pointed at or in focus.
function placeLinks(chart) {
  const dots = chart.data.datasets.flatMap((dataset, datasetIndex) =>
    dataset.data.flatMap((point, index) => {
      const { x, y } = chart.getDatasetMeta(datasetIndex).data[index];
      return point?.link ? [{ link: point.link, datasetIndex, index, x, y }] : [];
    }));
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
  for (const dot of dots) {
    dot.link.style.left = `${(100 * dot.x) / chart.width}%`;
    dot.link.style.top = `${(100 * dot.y) / chart.height}%`;
    dot.link.onfocus = () => pick(dot);
    dot.link.onblur = () => pick(null);
  }
  // Where links overlap, the one whose dot is nearest comes to the front and takes the click.
  const plot = chart.canvas.parentElement;
  plot.onpointerleave = () => pick(null);
  plot.onpointermove = (event) => {
    const { left, top } = chart.canvas.getBoundingClientRect();
    const distance = (dot) => Math.hypot(left + dot.x - event.clientX, top + dot.y - event.clientY);
    const nearest = dots.reduce((best, dot) => (distance(dot) < distance(best) ? dot : best));
    pick(distance(nearest) <= 8 ? nearest : null);
  };
}

function draw() {
  document.body.classList.add("scripted");
  Object.assign(Chart.defaults, { color: color("muted"), borderColor: color("line"), animation: false });
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  const plots = [...document.querySelectorAll(".plot")].map((plot) => {
    const name = plot.closest("section").id;
    const chart = charts[name](data.rows[name], plot.clientWidth, plot.querySelectorAll(".dot"));
    plot.style.minHeight = chart.height > 280 ? `${chart.height}px` : "";
    return { plot, ...chart };
  });
  // A box is as tall as the one beside it, so every height is set before any chart is drawn.
  for (const { plot, type, labels, datasets, height, tooltip = {}, legend, ...options } of plots) {
    const canvas = plot.querySelector("canvas");
    Chart.getChart(canvas)?.destroy();
    Object.assign(canvas, { width: plot.clientWidth, height: plot.clientHeight });
    const plugins = {
      tooltip,
      legend: legend ?? { position: "bottom", labels: { usePointStyle: true, boxHeight: 8 } },
    };
    placeLinks(new Chart(canvas, { type, data: { labels, datasets }, options: { responsive: false, plugins, ...options } }));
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
document.addEventListener("toggle", draw, true); // Opening the SQL changes the height of two boxes.
