// Measured flow running into the forecast, with alerts and what cleaning left out.

import { kindOf, spanOf, standing } from "../alerts/kinds.js";
import { rem } from "../lib/dom.js";
import { amount, number } from "../lib/numbers.js";
import { colour } from "../lib/theme.js";
import { DAY, HOUR, moment, offset, when } from "../lib/time.js";
import { reasonOf } from "../zone/flags.js";
import { timeAxis } from "./axes.js";
import { legend, line, readout } from "./keys.js";

const isRemoved = (point) => point.flag && point.flow !== null;
const curve = (points, value, style) => ({
  x: points.map((point) => point.time),
  y: points.map(value),
  ...style,
});

export const flowLegend = ({ measured, earlier, forecast, timezone }, [from, to]) =>
  legend([
    ["measured", "Measured"],
    earlier.length > 0 && ["earlier", `Forecast as of ${when(earlier[0].time, timezone)}`],
    forecast.length > 0 && ["forecast", "Forecast"],
    forecast.length > 0 && ["band", "80% band"],
    measured.some((point) => isRemoved(point) && from <= point.time && point.time <= to) && [
      "removed",
      "Left out",
    ],
  ]);

export function flowFigure(flow, alerts, range, width) {
  const { measured, earlier, forecast } = flow;
  const [low, high] = heights(flow, alerts, range);
  const crowded = range[1] - range[0] > 4 * DAY;
  const [worst] = standing(alerts);
  const marks = [
    ...alerts.map((alert) => alertMark(alert, range, alert === worst)),
    forecast.length > 0 && startMark(flow, range),
  ].filter(Boolean);
  return {
    traces: [
      ...band(earlier, 0.09),
      ...band(forecast, 0.18),
      curve(earlier, (point) => point.flow, { line: line("accent", 1.5, "3px,3px") }),
      curve(forecast, (point) => point.flow, { line: line("accent") }),
      curve(measured, (point) => (point.flag ? null : point.flow), {
        line: line("ink", crowded ? 0.8 : 1.4),
      }),
      curve(measured.filter(isRemoved), (point) => Math.max(low, Math.min(point.flow, high)), {
        mode: "markers",
        marker: {
          symbol: "x-thin",
          size: 0.4 * rem(),
          line: { color: colour("warning"), width: 1.3 },
        },
      }),
    ],
    layout: {
      xaxis: timeAxis(range, flow.timezone, width),
      yaxis: { range: [low - (low && (high - low) / 50), high + (high - low) / 50] },
      margin: { l: 2.6 * rem(), r: 0.5 * rem(), t: 1.5 * rem(), b: 1.8 * rem() },
      shapes: marks.map((mark) => mark.shape),
      annotations: marks.map((mark) => mark.label).filter(Boolean),
    },
    readout: ({ x }) => describe(flow, x),
  };
}

const band = (points, opacity) => [
  curve(points, (point) => point.p10, { line: { width: 0 } }),
  curve(points, (point) => point.p90, {
    line: { width: 0 },
    fill: "tonexty",
    fillcolor: colour("accent", opacity),
  }),
];

/** The scale for what is in view. A value that was left out counts only close up, or in an alert. */
function heights({ measured, earlier, forecast }, alerts, [from, to]) {
  const counts = (time) =>
    to - from < 12 * HOUR || alerts.map(spanOf).some(([x0, x1]) => x0 <= time && time <= x1);
  const values = [...measured, ...earlier, ...forecast]
    .filter(({ time, flag }) => from <= time && time <= to && (!flag || counts(time)))
    .map((point) => point.p90 ?? point.flow);
  return [Math.min(0, ...values), 1.05 * Math.max(0, ...values) || 1];
}

const caption = (text, x, xanchor, tone) => ({
  ...{ text, x, xanchor, y: 1, yref: "paper", yanchor: "bottom", showarrow: false },
  xshift: (xanchor === "left" ? 0.2 : -0.2) * rem(),
  font: { color: colour(tone), weight: 600 },
});

/** A lasting alert is a strip along the top, or it would tint the whole chart for weeks. */
function alertMark(alert, [from, to], named) {
  const [began, ended] = spanOf(alert);
  const [x0, x1] = [Math.max(began, from), Math.min(ended, to)];
  const { label, lasting } = kindOf(alert);
  const tone = lasting ? "warning" : "danger";
  const fillcolor = colour(tone, (alert.ended ? 0.07 : 0.13) * (lasting ? 4 : 1));
  const box = { x0, x1, y0: lasting ? 0.98 : 0, y1: 1, yref: "paper" };
  return (
    x0 < x1 && {
      shape: { type: "rect", ...box, fillcolor, line: { width: 0 }, layer: "below" },
      label: named && caption(label, x1, "right", tone),
    }
  );
}

function startMark({ forecast: [{ time }], historic }, [from, to]) {
  return (
    from < time &&
    time < to && {
      shape: {
        type: "line",
        x0: time,
        x1: time,
        y0: 0,
        y1: 1,
        yref: "paper",
        line: line("quiet", 1),
      },
      label: caption(historic ? "End of readings" : "Now", time, "left", "quiet"),
    }
  );
}

function describe({ measured, earlier, forecast, unit, timezone }, time) {
  const at = (points) => points.find((point) => point.time === time);
  const [actual, expected] = [at(measured), at(forecast) ?? at(earlier)];
  return readout(`${moment(time, timezone)} (${offset(time, timezone)})`, [
    actual && ["Measured", amount(actual.flow, unit)],
    actual?.flag && ["Left out", reasonOf(actual.flag).label],
    expected && ["Forecast", amount(expected.flow, unit)],
    expected && ["80% band", `${number(expected.p10)} to ${amount(expected.p90, unit)}`],
  ]);
}
