// Years of a zone's night flow, with its best level and all that happened to it.

import { kindOf, spanOf } from "../alerts/kinds.js";
import { legend, line, readout } from "../charts/keys.js";
import { chart } from "../charts/plot.js";
import { fill, h, rem } from "../lib/dom.js";
import { amount, unitName } from "../lib/numbers.js";
import { colour } from "../lib/theme.js";
import { date, DAY, day } from "../lib/time.js";
import { card, empty } from "../parts/states.js";

const WEEK = 7 * DAY;
const MONTH_STEPS = [1, 2, 3, 6, 12];

export function weeksCard() {
  const [key, message] = [h("div"), h("div")];
  const plot = chart("Night flow by week, with the best level, alerts and repairs");
  const about = "Each week's median of the lowest hour between midnight and six";
  return {
    node: card("Night flow", about, null, plot.node, key, message),
    show(data) {
      const { weeks, unit, alerts, repairs, boundary_changes } = data;
      plot.node.hidden = key.hidden = !weeks.length;
      fill(message, !weeks.length && empty("No week has four measured nights yet."));
      if (!weeks.length) return;
      fill(
        key,
        legend([
          ["forecast", `Night flow, ${unitName(unit)}`],
          ["base", "Best"],
          ["band", "Excess"],
          alerts.length > 0 && ["alerted", "Alert"],
          repairs.length > 0 && ["repair", "Repair"],
          boundary_changes.length > 0 && ["boundary", "Change of boundary"],
        ]),
      );
      plot.draw((width) => figure(data, width));
    },
  };
}

function figure(data, width) {
  const { weeks, alerts, repairs, boundary_changes } = data;
  const x = weeks.map((week) => Date.parse(week.start) + WEEK / 2);
  const of = (value) => ({ x, y: weeks.map(value) });
  const flows = weeks.map((week) => week.night_flow);
  const newest = Math.max(x.at(-1), ...repairs.map((repair) => Date.parse(repair.date)));
  const range = [x[0] - WEEK, newest + WEEK];
  const upright = { yref: "paper", y0: 0, y1: 1, layer: "below" };
  const mark = (plainDate, look) => {
    const time = Date.parse(plainDate);
    return { ...upright, type: "line", x0: time, x1: time, line: look };
  };
  const span = (alert) => {
    const [x0, x1] = spanOf(alert);
    const look = { fillcolor: colour("danger"), opacity: 0.12, line: line("danger", 1) };
    return { ...upright, type: "rect", x0, x1, ...look };
  };
  const excess = { type: "bar", width: WEEK, base: of((week) => week.best).y, opacity: 0.22 };
  return {
    traces: [
      { ...of((week) => week.excess), ...excess, marker: { color: colour("accent") } },
      { ...of((week) => week.best), line: { ...line("ink", 1.5, "dot"), shape: "hvh" } },
      { x, y: flows, mode: "lines+markers", line: line("accent"), marker: { size: 0.2 * rem() } },
    ],
    layout: {
      xaxis: monthAxis(range, width),
      yaxis: { range: [Math.min(0, ...flows), 1.15 * Math.max(0, ...flows) || 1] },
      shapes: [
        ...alerts.map(span),
        ...repairs.map((repair) => mark(repair.date, line("good"))),
        ...boundary_changes.map((change) => mark(change, line("warning", 2, "dash"))),
      ],
    },
    readout: ({ pointIndex }) => describe(weeks[pointIndex], data),
  };
}

function describe(week, { unit, alerts, repairs, boundary_changes }) {
  const start = Date.parse(week.start);
  const during = (first, last = first) => first < start + WEEK && last >= start;
  const dates = (label, all) =>
    all.filter((one) => during(Date.parse(one))).map((one) => [label, date(one)]);
  return readout(`Week from ${day(week.start)}`, [
    ["Night flow", amount(week.night_flow, unit)],
    ["Best", amount(week.best, unit)],
    ["Excess", amount(week.excess_m3_per_day, "m3/d")],
    ...alerts.filter((one) => during(...spanOf(one))).map((one) => ["Alert", kindOf(one).label]),
    ...dates(
      "Repair",
      repairs.map((repair) => repair.date),
    ),
    ...dates("Change of boundary", boundary_changes),
  ]);
}

/** Ticks on the first days of months. January's names the year. */
function monthAxis(range, width) {
  const [first, last] = range.map((time) => new Date(time));
  const [from, to] = [first, last].map((end) => 12 * end.getUTCFullYear() + end.getUTCMonth());
  const step = MONTH_STEPS.find((step) => ((to - from) / step) * 4 * rem() < width) ?? 24;
  const months = Array.from({ length: to - from }, (_, place) => from + place + 1);
  const shown = months.filter((month) => month % step === 0);
  const timeOf = (month) => Date.UTC(Math.floor(month / 12), month % 12);
  const label = (month) => (month % 12 ? date(timeOf(month)).slice(2) : String(month / 12));
  return { type: "linear", range, tickvals: shown.map(timeOf), ticktext: shown.map(label) };
}
