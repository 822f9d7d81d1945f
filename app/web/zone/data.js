// Fetching what is shown of one zone.

import { get, optional, zonePath } from "../lib/api.js";
import { DAY, HOUR, iso, now, SLOT } from "../lib/time.js";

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
  let series = models.length ? await part(zone, "/forecast/series") : {};
  // Readings too old for a forecast from now still give one from where they end.
  const historic = Boolean(series.problem);
  if (historic) series = await part(zone, "/forecast/series", { start: "latest" });
  const forecast = timed(series);
  const measured = timed(demand);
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
  const [zone, flow] = await Promise.all([get(zonePath(summary.id)), loadFlow(summary)]);
  if (!flow.forecast.length) return { zone, flow };
  const [profile, accuracy, nights] = await Promise.all([
    part(zone, "/forecast", { start: flow.historic && "latest" }),
    part(zone, "/accuracy"),
    part(zone, "/night-flow"),
  ]);
  return { zone, flow, profile, accuracy, nights };
}
