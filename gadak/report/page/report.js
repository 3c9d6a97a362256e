// Draws the rows that each chart's SQL gave. Jira's text goes only onto canvases, never into HTML.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const DAY = 86400000;
const [since, until] = [data.since, data.until].map(Date.parse);

const color = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
const date = (at, parts) =>
  new Date(at).toLocaleDateString("en-GB", { timeZone: "UTC", month: "short", ...parts });
const fullDate = (at) => date(at, { day: "numeric", year: "numeric" });
const tickDate = (at) => date(at, until - since > 400 * DAY ? { year: "numeric" } : { day: "numeric" });
const days = (n) => `${+n.toFixed(1)} ${+n.toFixed(1) === 1 ? "day" : "days"}`;
const clip = (text, most) =>
  [...text].length > most ? [...text].slice(0, most - 1).join("") + "…" : text;
const wrap = (text) => (text ?? "").match(/\S.{0,39}(?=\s|$)|\S{1,40}/gu) ?? [];

const series = (label, tone, values, more) => ({
  label, data: values, backgroundColor: color(tone), borderColor: color(tone), maxBarThickness: 32, ...more,
});
const amounts = (text, more) => ({
  type: "linear", beginAtZero: true, title: { display: true, text }, ticks: { precision: 0 }, ...more,
});
const names = {
  grid: { display: false },
  ticks: {
    autoSkip: false,
    callback(index) { return clip(this.getLabelForValue(index), this.chart.width < 420 ? 18 : 30); },
  },
};
const timeline = {
  type: "linear", min: since, max: until, grid: { display: false },
  ticks: { callback: tickDate, maxRotation: 0, autoSkipPadding: 16 },
  afterBuildTicks(axis) {
    const step = DAY * Math.ceil((until - since) / DAY / 6);
    axis.ticks = [];
    for (let value = since; value <= until; value += step) axis.ticks.push({ value });
  },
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

// `ends` gives the two ends of the line at a number of days.
function percentiles(ends) {
  const [cycle] = data.rows.cycle;
  const line = (label, value, borderDash) =>
    series(`${label}: ${days(value)}`, "muted", ends(value), {
      type: "line", borderDash, borderWidth: 1.5, pointRadius: 0, pointHitRadius: 0,
      pointHoverRadius: 0, pointStyle: "line",
    });
  return cycle ? [line("50th percentile", cycle.p50, []), line("85th percentile", cycle.p85, [5, 4])] : [];
}

const issueTooltip = (describe) => ({
  displayColors: false,
  filter: (item, index) => item.raw.row && index < 3,
  callbacks: {
    title: () => "",
    label: ({ raw: { row } }) => [`${row.key}: ${describe(row)}`, ...wrap(row.summary)],
  },
});

const charts = {
  flow(rows) {
    const bands = [
      ["Done", "done", "done"], ["In progress", "inprogress", "in_progress"],
      ["No category", "unknown", "unknown"], ["To do", "new", "to_do"],
    ].filter(([, , column]) => rows.some((row) => row[column]));
    return {
      type: "line",
      datasets: bands.map(([label, tone, column], index) =>
        series(label, tone, rows.map((row) => ({ x: Date.parse(row.at), y: row[column] })), {
          fill: index ? "-1" : "origin", pointRadius: 0, borderWidth: 0,
        })),
      scales: { x: timeline, y: amounts("Issues", { stacked: true }) },
      interaction: together,
      tooltip: { callbacks: { title: ([item]) => fullDate(item.raw.x) } },
    };
  },

  throughput: (rows) => ({
    type: "bar",
    labels: rows.map((row) => tickDate(row.at)),
    datasets: [
      series("Created", "new", rows.map((row) => row.created)),
      series("Resolved", "done", rows.map((row) => row.resolved)),
    ],
    scales: {
      x: { grid: { display: false }, ticks: { maxRotation: 0, maxTicksLimit: 7, autoSkipPadding: 16 } },
      y: amounts("Issues"),
    },
    interaction: together,
    tooltip: { callbacks: { title: ([item]) => `From ${fullDate(rows[item.dataIndex].at)}` } },
  }),

  cycle(rows) {
    // A few very old issues would press all the others onto the axis.
    const skewed = rows.some((row) => row.days > 10 * Math.max(1, row.p85));
    const level = (value) => (skewed ? Math.max(value, logDays.min) : value);
    const dots = rows.map((row) => ({ x: Date.parse(row.finished_at), y: level(row.days), row }));
    return {
      type: "scatter",
      datasets: [
        series("Issue", "done", dots, {
          backgroundColor: color("done") + "99", pointRadius: rows.length > 300 ? 2 : 3.5, clip: false,
        }),
        ...percentiles((y) => [since, until].map((x) => ({ x, y: level(y) }))),
      ],
      scales: { x: timeline, y: skewed ? logDays : amounts("Days") },
      tooltip: issueTooltip((row) => `${days(row.days)}, to ${fullDate(row.finished_at)}`),
    };
  },

  ageing(rows) {
    const lanes = [...new Set(rows.map((row) => row.status))];
    // Spread over the lane, so that issues of one age do not hide each other.
    const dots = rows.map((row, index) => ({
      x: row.age_days, y: lanes.indexOf(row.status) + (((index + 2) % 5) - 2) * 0.12, row,
    }));
    const [min, max] = [-0.5, lanes.length - 0.5];
    return {
      type: "scatter",
      height: Math.max(200, 110 + 30 * lanes.length),
      datasets: [
        series("Moving", "inprogress", dots.filter((dot) => !dot.row.stale), { pointRadius: 4.5, clip: false }),
        series("Stale", "alert", dots.filter((dot) => dot.row.stale), { pointRadius: 5.5, pointStyle: "triangle", clip: false }),
        ...percentiles((x) => [{ x, y: min }, { x, y: max }]),
      ],
      scales: {
        x: amounts("Days since work started"),
        y: {
          min, max, reverse: true, grid: { display: false },
          ticks: { autoSkip: false, callback: (lane) => clip(lanes[lane], 18) },
          afterBuildTicks: (axis) => { axis.ticks = lanes.map((_, value) => ({ value })); },
        },
      },
      tooltip: issueTooltip((row) => `${days(row.age_days)} old, ${days(row.days_in_status)} in status`),
    };
  },

  statuses: (rows) => ({
    type: "bar",
    indexAxis: "y",
    labels: rows.map((row) => row.status),
    datasets: [
      series("Mean days", "new", rows.map((row) => row.mean_days), {
        backgroundColor: rows.map((row) => color(row.category)),
      }),
    ],
    scales: { x: amounts("Mean days per issue"), y: names },
    legend: noLegend,
    tooltip: { callbacks: { afterLabel: (item) => `Issues: ${rows[item.dataIndex].issues}` } },
  }),

  sprints(latestFirst) {
    const rows = [...latestFirst].reverse();
    const points = data.sprint_unit === "points";
    const values = (column) => rows.map((row) => row[points ? `${column}_points` : column]);
    return {
      type: "bar",
      labels: rows.map((row) => row.sprint),
      datasets: [
        series("Committed", "inprogress", values("committed"), { stack: "taken" }),
        series("Added later", "added", values("added"), { stack: "taken" }),
        series("Delivered", "done", values("delivered"), { stack: "delivered" }),
      ],
      scales: {
        x: { stacked: true, grid: { display: false }, ticks: { callback: (i) => clip(rows[i].sprint, 18) } },
        y: amounts(points ? "Story points" : "Issues", { stacked: true }),
      },
      interaction: together,
    };
  },

  reopens: (rows) => ({
    type: "bar",
    indexAxis: "y",
    height: Math.min(280, 80 + 40 * rows.length),
    labels: rows.map((row) => `${row.epic_key ?? "No epic"} ${row.summary ?? ""}`.trim()),
    datasets: [series("Reopens", "alert", rows.map((row) => row.reopens))],
    scales: { x: amounts("Reopens"), y: names },
    legend: noLegend,
    tooltip: {
      callbacks: {
        title: ([item]) => wrap(item.label),
        afterLabel({ dataIndex }) {
          const row = rows[dataIndex];
          return wrap(row.most_reopened + (row.issues > 5 ? ` and ${row.issues - 5} more` : ""));
        },
      },
    },
  }),
};

// Says on the canvas how many marks were drawn, which a test can read.
const marker = {
  id: "marker",
  afterRender(chart) {
    const marks = chart.getSortedVisibleDatasetMetas().flatMap((meta) => meta.data);
    chart.canvas.dataset.drawn = marks.filter((mark) => Number.isFinite(mark.x + mark.y)).length;
  },
};

function draw() {
  Object.assign(Chart.defaults, { color: color("muted"), borderColor: color("line"), animation: false });
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  for (const canvas of document.querySelectorAll("canvas")) {
    const name = canvas.closest("section").id;
    const { type, labels, datasets, height, tooltip = {}, legend, ...options } = charts[name](data.rows[name]);
    const plugins = {
      tooltip,
      legend: legend ?? { position: "bottom", labels: { usePointStyle: true, boxHeight: 8 } },
    };
    if (height) canvas.parentElement.style.height = `${height}px`;
    Chart.getChart(canvas)?.destroy();
    new Chart(canvas, {
      type,
      data: { labels, datasets },
      options: { maintainAspectRatio: false, plugins, ...options },
      plugins: [marker],
    });
  }
}

draw();
matchMedia("screen and (prefers-color-scheme: dark)").addEventListener("change", draw);
