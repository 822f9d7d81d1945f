// Fetching what is shown of one zone.

import { loadPlotly } from "../charts/plot.js";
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
export const loadFlow = async (zone) => withForecasts(zone, await loadPast(zone));

export async function loadZone(summary) {
  const past = loadPast(summary);
  const [zone, nights, accuracy, flow, profile] = await Promise.all([
    get(zonePath(summary.id)),
    part(summary, "/night-flow"),
    part(summary, "/accuracy"),
    past.then((known) => withForecasts(summary, known)),
    past.then((known) => forecastPart(summary, "/forecast", known)),
  ]);
  return { zone, nights, accuracy, flow, profile };
}

/** What decides which forecasts there are to ask for. */
async function loadPast(zone) {
  if (zone.newest_reading) loadPlotly(); // a chart will follow, and nothing takes longer to load
  const [demand, { models = [], in_use }] = await Promise.all([
    part(zone, "/demand"),
    part(zone, "/models"),
  ]);
  const measured = timed(demand);
  // Readings too old for a forecast from now still give one from where they end.
  return { measured, historic: age(measured.at(-1)?.time) > TOO_OLD, models, in_use };
}

const forecastPart = (zone, path, { models, historic }) =>
  models.length ? part(zone, path, { start: historic && "latest" }) : {};

async function withForecasts(zone, past) {
  const { measured, historic, models, in_use } = past;
  const [series, earlier] = await Promise.all([
    forecastPart(zone, "/forecast/series", past),
    historic ? {} : loadEarlier(zone, models),
  ]);
  const forecast = timed(series);
  return {
    unit: zone.unit,
    timezone: zone.timezone,
    measured: measured.some((point) => point.flow !== null) ? measured : [],
    forecast,
    earlier: timed(earlier).filter((point) => point.time <= forecast[0]?.time),
    historic: historic && forecast.length > 0,
    series,
    model: models.find(({ model }) => model === (series.model ?? in_use)),
  };
}

function loadEarlier(zone, models) {
  // The service forecasts only with a model that has seen nothing after the start.
  const seen = models
    .filter((model) => model.accepted)
    .map((model) => Date.parse(model.newest_reading));
  const start = Math.max(Math.floor(now() / HOUR) * HOUR - DAY, Math.min(...seen) + SLOT);
  return start + SLOT <= now() ? part(zone, "/forecast/series", { start: iso(start) }) : {};
}
