// A plan's level between its limits, and its pump runs over the tariff.

import { timeAxis } from "../charts/axes.js";
import { line, readout } from "../charts/keys.js";
import { rem } from "../lib/dom.js";
import { amount, fixed } from "../lib/numbers.js";
import { colour } from "../lib/theme.js";
import { MINUTE, moment } from "../lib/time.js";
import { metres } from "./summary.js";

const curve = (points, name, style) => ({
  x: points.map((point) => Date.parse(point.time)),
  y: points.map((point) => point[name]),
  ...style,
});

/** Both charts get the same, so that their times line up. */
function frame({ points, timezone }, width) {
  const range = [Date.parse(points[0].time), Date.parse(points.at(-1).time) + 15 * MINUTE];
  return {
    xaxis: timeAxis(range, timezone, width - 6 * rem()),
    margin: { l: 3 * rem(), r: 3 * rem(), t: 0.5 * rem(), b: 1.8 * rem() },
  };
}

export function levelFigure({ min_level, max_level }, plan, width) {
  const { points } = plan;
  const lowest = Math.min(min_level, ...points.map((point) => point.low));
  const highest = Math.max(max_level, ...points.map((point) => point.high));
  const room = (highest - lowest) / 12;
  const limit = (level, tone) => ({
    ...{ type: "line", x0: 0, x1: 1, xref: "paper", y0: level, y1: level },
    line: line(tone, 1.5, "3px,3px"),
  });
  const band = { line: { width: 0 }, fill: "tonexty", fillcolor: colour("accent", 0.18) };
  return {
    traces: [
      curve(points, "low", { line: { width: 0 } }),
      curve(points, "high", band),
      curve(points, "level", { line: line("accent") }),
    ],
    layout: {
      ...frame(plan, width),
      yaxis: { range: [lowest - room, highest + room] },
      shapes: [limit(min_level, "danger"), limit(max_level, "ink")],
    },
    readout: ({ pointIndex }) => describe(plan, points[pointIndex]),
  };
}

export function pumpFigure(plan, width) {
  const { points } = plan;
  const steps = (name, thickness) => ({ ...line(name, thickness), shape: "hv" });
  const runs = { line: steps("accent", 1), fill: "tozeroy", fillcolor: colour("accent", 0.22) };
  return {
    traces: [
      curve(points, "flow", runs),
      curve(points, "demand", { line: line("ink", 1.2) }),
      plan.currency && curve(points, "price", { line: steps("warning", 2), yaxis: "y2" }),
    ].filter(Boolean),
    layout: {
      ...frame(plan, width),
      yaxis: { rangemode: "tozero" },
      yaxis2: {
        ...{ overlaying: "y", side: "right", rangemode: "tozero", showgrid: false },
        ...{ tickmode: "auto", nticks: 5, tickfont: { color: colour("warning") } },
      },
    },
    readout: ({ pointIndex }) => describe(plan, points[pointIndex]),
  };
}

const describe = ({ timezone, unit, currency }, point) =>
  readout(moment(point.time, timezone), [
    ["Level", metres(point.level)],
    ["80% band", `${fixed(point.low, 2)} to ${metres(point.high)}`],
    ["Inflow", amount(point.flow, unit)],
    ["Demand", amount(point.demand, unit)],
    currency && ["Price of a kWh", `${fixed(point.price, 3)} ${currency}`],
  ]);
