// A zone's main numbers.

import { amount, NONE, number, percent, signed, unitName, volumeIn } from "../lib/numbers.js";
import { ago, clock, day, SLOT, when } from "../lib/time.js";
import { isLate } from "../overview/status.js";
import { figure } from "../parts/states.js";

const METER_FAULTS = { meter_silent: "A meter is silent", meter_stuck: "A meter is stuck" };

export function figures({ zone, summary, flow, alerts }) {
  const { newest_reading: newest } = flow.demand;
  const [today, tomorrow] = flow.series.days ?? [];
  const [first, second] = flow.historic ? ["First day", "Second day"] : ["Today", "Tomorrow"];
  return [
    !flow.historic && present(zone, summary, flow, alerts),
    volumeFigure(first, today, zone.unit, !flow.historic && "Measured so far, plus forecast"),
    volumeFigure(second, tomorrow, zone.unit),
    figure(
      `${second}'s peak`,
      number(tomorrow?.peak.flow),
      tomorrow && unitName(zone.unit),
      tomorrow && `At ${clock(tomorrow.peak.time, zone.timezone)}`,
    ),
    summary.error === null && flow.model
      ? figure("Forecast error", percent(flow.model.holdout.error, 1), null, "On trial in training")
      : figure("Forecast error", percent(summary.error, 1), null, "Last 7 days, a day ahead"),
    figure(
      "Newest reading",
      newest ? ago(newest) : NONE,
      null,
      newest && when(newest, zone.timezone),
    ),
  ];
}

/** A day's volume, with its 80% band unless there is a `note`. In gallons, it gives m³ too. */
export function volumeFigure(label, forecast, unit, note) {
  if (!forecast) return figure(label, NONE);
  const { date, holiday, volume, volume_p10, volume_p90 } = forecast;
  const { name, size } = volumeIn(unit);
  const [low, high] = [volume_p10, volume_p90].map((bound) => number(bound / size));
  const notes = [
    holiday ?? day(date),
    note || `${low} to ${high}`,
    size !== 1 && amount(volume, "m3"),
  ];
  return figure(label, number(volume / size), name, notes.filter(Boolean).join(" · "));
}

function present({ unit, timezone }, summary, flow, alerts) {
  const last = flow.measured.findLast((point) => point.flow !== null);
  const old = whyOld(last, flow.demand.newest_reading, alerts);
  if (old) {
    const before = last && `. Last: ${amount(last.flow, unit)}, ${when(last.time, timezone)}`;
    return [figure("Flow now", NONE, null, [old, before]), figure("Against forecast", NONE)];
  }
  // For some seconds after an upload or an undo, the summary is still of the readings before.
  const slot = (time) => Math.floor(Date.parse(time) / SLOT);
  const current = slot(summary.newest_reading) === slot(flow.demand.newest_reading);
  const { flow: value, expected } = current && summary.flow !== null ? summary : last;
  const off = expected > 0 ? 100 * (value / expected - 1) : null;
  return [
    figure("Flow now", number(value), unitName(unit)),
    figure(
      "Against forecast",
      signed(percent(off)),
      null,
      off !== null && `${amount(expected, unit)} expected`,
    ),
  ];
}

/** Why the last measured flow is not the present one, if it is not. */
function whyOld(last, newest, alerts) {
  const fault = alerts.find(({ kind, ended }) => !ended && kind in METER_FAULTS);
  if (fault) return METER_FAULTS[fault.kind];
  if (!last || isLate(last.time) || isLate(newest)) return "No current reading";
  return last.flag === "flat" && METER_FAULTS.meter_stuck;
}
