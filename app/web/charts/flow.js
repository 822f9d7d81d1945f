// Measured flow running into the forecast, with alerts and what cleaning left out.
//
// A `flow` has lists of points: `measured`, `forecast` and the `earlier` forecast. Where its
// `step` is over "5" minutes they are means, and measured ones may have a `low` and a `high`.

import { kindOf, spanOf } from "../alerts/kinds.js";
import { rem } from "../lib/dom.js";
import { amount, number } from "../lib/numbers.js";
import { colour } from "../lib/theme.js";
import { DAY, day, HOUR, moment, offset, when } from "../lib/time.js";
import { reasonOf } from "../zone/flags.js";
import { timeAxis } from "./axes.js";
import { legend, line, readout } from "./keys.js";
import { marks } from "./marks.js";

// An excluded period is shaded, and keeps its line.
const isRemoved = ({ flag, flow }) => flag && flag !== "excluded" && flow !== null;
const within = (points, [from, to]) => points.filter(({ time }) => from <= time && time <= to);
const curve = (points, value, style) => ({
  x: points.map((point) => point.time),
  y: points.map(value),
  ...style,
});

export function flowLegend(flow, range) {
  const [measured, earlier, forecast] = [flow.measured, flow.earlier, flow.forecast].map((points) =>
    within(points, range),
  );
  return legend([
    measured.length > 0 && ["measured", "Measured"],
    measured.some((point) => point.high) && ["spread", "Lowest to highest"],
    earlier.length > 0 && [
      "earlier",
      `Forecast as of ${when(flow.earlier[0].time, flow.timezone)}`,
    ],
    forecast.length > 0 && ["forecast", "Forecast"],
    forecast.length > 0 && ["band", "80% band"],
    measured.some(isRemoved) && ["removed", "Left out"],
  ]);
}

export function flowFigure(flow, allAlerts, range, width) {
  const alerts = allAlerts.filter((alert) => !alert.withdrawn);
  const { measured, earlier, forecast, exclusions, historic, timezone } = flow;
  const [low, high] = heights(flow, alerts, range);
  const crowded = within(measured, range).length > 1000;
  const present = forecast[0] && {
    time: flow.origin ?? forecast[0].time,
    text: historic ? "End of readings" : "Now",
  };
  const margin = { l: 2.6 * rem(), r: 0.5 * rem(), t: 1.5 * rem(), b: 2.9 * rem() };
  const traces = [
    spread(measured.filter((point) => Number.isFinite(point.high))),
    ...band(earlier, 0.09),
    ...band(forecast, 0.18),
    curve(earlier, (point) => point.flow, { line: line("accent", 1.5, "3px,3px") }),
    curve(forecast, (point) => point.flow, { line: line("accent") }),
    curve(measured, (point) => (isRemoved(point) ? null : point.flow), {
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
  ];
  return {
    traces,
    layout: {
      xaxis: timeAxis(range, timezone, width),
      yaxis: { range: [low - (low && (high - low) / 50), high + (high - low) / 50] },
      margin,
      ...marks({ alerts, exclusions, present, timezone }, range, width - margin.l - margin.r),
    },
    readout: ({ x }) => describe(flow, alerts, x),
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

/** An upright stroke for each interval: a filled band would bridge the gaps. */
const spread = (points) => ({
  x: points.flatMap(({ time }) => [time, time, null]),
  y: points.flatMap(({ low, high }) => [low, high, null]),
  line: { color: colour("quiet", 0.3), width: 2 },
  hoverinfo: "skip",
});

/** The scale for what is in view. A value that was left out counts only close up, or in an alert. */
function heights({ measured, earlier, forecast }, alerts, [from, to]) {
  const spans = alerts.map(spanOf);
  const counts = (time) =>
    to - from < 12 * HOUR || spans.some(([x0, x1]) => x0 <= time && time <= x1);
  const values = within([...measured, ...earlier, ...forecast], [from, to])
    .filter((point) => !isRemoved(point) || counts(point.time))
    .map((point) => point.p90 ?? point.high ?? point.flow);
  return [Math.min(0, ...values), 1.05 * Math.max(0, ...values) || 1];
}

function describe({ measured, earlier, forecast, unit, timezone, step }, alerts, time) {
  const at = (points) => points.find((point) => point.time === time);
  const [actual, expected] = [at(measured), at(forecast) ?? at(earlier)];
  const between = (low, high) => `${number(low)} to ${amount(high, unit)}`;
  const end = time + (step === "day" ? DAY : 0);
  const during = alerts.filter((alert) => spanOf(alert)[0] <= end && time <= spanOf(alert)[1]);
  const title =
    step === "day" ? day(time, timezone) : `${moment(time, timezone)} (${offset(time, timezone)})`;
  return readout(title, [
    actual && ["Measured", amount(actual.flow, unit)],
    Number.isFinite(actual?.high) && ["Range", between(actual.low, actual.high)],
    actual?.flag && ["Left out", reasonOf(actual.flag).label],
    expected && ["Forecast", amount(expected.flow, unit)],
    expected && ["80% band", between(expected.p10, expected.p90)],
    ...during.map((alert) => ["Alert", kindOf(alert).label]),
  ]);
}
