// Fetching what is shown of one zone.

import { loadPlotly } from "../charts/plot.js";
import { get, optional, zonePath } from "../lib/api.js";
import { age, DAY, HOUR, iso, MINUTE, now, SLOT } from "../lib/time.js";

export const TOO_OLD = 28 * DAY; // the service forecasts no further from the newest reading

export const part = (zone, path, query) => optional(get(zonePath(zone.id, path), query));

/** Those of a period, by default the last four weeks, and all that stand. The newest come first. */
export async function loadAlerts(zone, period = { start: iso(now() - 28 * DAY) }) {
  const { alerts } = await get(zonePath(zone.id, "/alerts"), period);
  return alerts.sort((one, other) => Date.parse(other.began) - Date.parse(one.began));
}

/** The last measured week, the forecast, and what had been forecast for the last day. */
export async function loadFlow(zone) {
  if (zone.newest_reading) loadPlotly(); // a chart will follow, and nothing takes longer to load
  const [demand, { models = [], in_use }] = await Promise.all([
    part(zone, "/demand/chart"),
    part(zone, "/models"),
  ]);
  // Readings too old for a forecast from now still give one from where they end.
  const historic = Boolean(demand.newest_reading) && age(demand.newest_reading) > TOO_OLD;
  const [series, earlier] = await Promise.all([
    models.length ? part(zone, "/forecast/chart", { start: historic && "latest" }) : {},
    historic ? {} : loadEarlier(zone, models),
  ]);
  const forecast = forecastPoints(series);
  return {
    unit: zone.unit,
    timezone: zone.timezone,
    step: "5",
    measured: demand.newest_reading ? measuredPoints(demand) : [],
    forecast,
    earlier: forecastPoints(earlier).filter((point) => point.time <= forecast[0]?.time),
    historic: historic && forecast.length > 0,
    demand,
    series,
    model: models.find(({ model }) => model === (series.model ?? in_use)),
  };
}

export async function loadZone(summary) {
  const [zone, { exclusions }, flow] = await Promise.all([
    get(zonePath(summary.id)),
    get(zonePath(summary.id, "/exclusions")),
    loadFlow(summary),
  ]);
  return { zone, flow: { ...flow, exclusions } };
}

/** The measured means and the alerts of any period. */
export async function loadPeriod(zone, [from, to], step) {
  const period = { start: iso(from), end: iso(to) };
  const [demand, alerts] = await Promise.all([
    get(zonePath(zone.id, "/demand/chart"), { ...period, step }),
    loadAlerts(zone, period),
  ]);
  return { measured: measuredPoints(demand), alerts };
}

function loadEarlier(zone, models) {
  // The service forecasts only with a model that has seen nothing after the start.
  const seen = models
    .filter((model) => model.accepted)
    .map((model) => Date.parse(model.newest_reading));
  const start = Math.max(Math.floor(now() / HOUR) * HOUR - DAY, Math.min(...seen) + SLOT);
  return start + SLOT <= now()
    ? part(zone, "/forecast/chart", { start: iso(start), hours: 26 })
    : {};
}

function measuredPoints({ start, minutes, flow, low, high, flag }) {
  let end = Date.parse(start);
  return minutes.map((length, at) => {
    const time = end;
    end += length * MINUTE;
    return { time, flow: flow[at], low: low[at], high: high[at], flag: flag[at] };
  });
}

function forecastPoints({ start, flow = [], p10, p90 }) {
  const first = Date.parse(start);
  return flow.map((flow, at) => ({ time: first + at * SLOT, flow, p10: p10[at], p90: p90[at] }));
}
