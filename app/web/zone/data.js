// Fetching what is shown of one zone.

import { get, optional, zonePath } from "../lib/api.js";
import { age, DAY, HOUR, iso, now, SLOT } from "../lib/time.js";

const TOO_OLD = 28 * DAY; // the service forecasts no further from the newest reading

const part = (zone, path, query) => optional(get(zonePath(zone.id, path), query));
const timed = ({ points = [] }) =>
  points.map((point) => ({ ...point, time: Date.parse(point.time) }));

/** Those of the last four weeks, and all that stand, newest first. */
export async function loadAlerts(zone) {
  const { alerts } = await get(zonePath(zone.id, "/alerts"), { start: iso(now() - 28 * DAY) });
  return alerts.sort((one, other) => Date.parse(other.began) - Date.parse(one.began));
}

/** The last measured week, the forecast, and what had been forecast for the last day. */
export async function loadFlow(zone) {
  const [demand, { models = [], in_use }] = await Promise.all([
    part(zone, "/demand"),
    part(zone, "/models"),
  ]);
  const measured = timed(demand);
  // Readings too old for a forecast from now still give one from where they end.
  const historic = age(measured.at(-1)?.time) > TOO_OLD;
  const series = models.length
    ? await part(zone, "/forecast/series", { start: historic && "latest" })
    : {};
  const forecast = timed(series);
  return {
    unit: zone.unit,
    timezone: zone.timezone,
    measured: measured.some((point) => point.flow !== null) ? measured : [],
    forecast,
    earlier: forecast.length && !historic ? await loadEarlier(zone, models, forecast[0].time) : [],
    historic: historic && forecast.length > 0,
    series,
    model: models.find(({ model }) => model === (series.model ?? in_use)),
  };
}

async function loadEarlier(zone, models, until) {
  // The service forecasts only with a model that has seen nothing after the start.
  const seen = models
    .filter((model) => model.accepted)
    .map((model) => Date.parse(model.newest_reading));
  const start = Math.max(Math.floor(until / HOUR) * HOUR - DAY, Math.min(...seen) + SLOT);
  if (start >= until) return [];
  const series = await part(zone, "/forecast/series", { start: iso(start) });
  return timed(series).filter((point) => point.time <= until);
}

export async function loadZone(summary) {
  const [zone, flow, nights] = await Promise.all([
    get(zonePath(summary.id)),
    loadFlow(summary),
    part(summary, "/night-flow"),
  ]);
  if (!flow.forecast.length) return { zone, flow, nights };
  const [profile, accuracy] = await Promise.all([
    part(zone, "/forecast", { start: flow.historic && "latest" }),
    part(zone, "/accuracy"),
  ]);
  return { zone, flow, profile, accuracy, nights };
}
