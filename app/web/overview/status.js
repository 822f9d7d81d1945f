// How a zone stands, from its summary.

import { byUrgency, kindOf } from "../alerts/kinds.js";
import { age, HOUR, when } from "../lib/time.js";
import { chip } from "../parts/states.js";

const LATE = 2.5 * HOUR; // an hourly meter's newest reading can be two hours old

// Why a zone is not being checked. With an `old` reason, its last flow is not the present one.
const UNCHECKED = {
  no_scheduler: { label: "No scheduler", old: true },
  failed: { label: "The check failed", old: true },
  no_readings: { label: "No recent readings", old: true },
  meter_silent: { label: "A meter is silent", old: true },
  meter_stuck: { label: "A meter is stuck", old: true },
  meter_late: { label: "A meter may be late", old: true },
  boundary_moved: { label: "Its boundary has moved" },
  no_model: { label: "No model yet" },
  too_little_history: { label: "Too few days of readings" },
};

export const isLate = (time) => !time || age(time) > LATE;
export const isMuted = (zone) => Boolean(zone.muted_until) && age(zone.muted_until) < 0;
export const whyUnchecked = ({ unchecked }) =>
  unchecked && (UNCHECKED[unchecked.reason]?.label ?? unchecked.detail);
export const flowIsOld = (zone) =>
  isLate(zone.newest_reading) || Boolean(UNCHECKED[zone.unchecked?.reason]?.old);

/** Flow against forecast in per cent, if both are current. */
export const deviation = (zone) =>
  zone.flow !== null && zone.expected > 0 && !flowIsOld(zone)
    ? 100 * (zone.flow / zone.expected - 1)
    : null;

/** What has ended before anyone saw it, newest first. A meter that is back needs nobody. */
export const missed = (zone) => zone.unseen.filter(({ kind }) => !kind.startsWith("meter_"));

export const mutedChip = (zone) =>
  isMuted(zone) &&
  chip({
    tone: "calm",
    symbol: "muted",
    label: `Muted until ${when(zone.muted_until, zone.timezone)}`,
  });

// A chip's fields for each state. Where there is an alert, its kind takes the label's place.
export const STATES = {
  alert: { tone: "danger", label: "New alert" },
  acknowledged: { tone: "warning", symbol: "seen", label: "Acknowledged alert" },
  unseen: { tone: "warning", symbol: "alert", label: "Ended unseen" },
  muted_alert: { tone: "calm", symbol: "alert", label: "Muted, with an alert" },
  muted_unseen: { tone: "warning", symbol: "alert", label: "Muted, ended unseen" },
  late_readings: { tone: "warning", label: "Late readings" },
  unchecked: { tone: "warning", symbol: "offline", label: "Not checked" },
  old_readings: { tone: "warning", label: "Old readings" },
  no_forecast: { tone: "calm", label: "No forecast" },
  fault: { tone: "warning", symbol: "alert", label: "Fault" },
  no_readings: { tone: "calm", label: "No readings" },
  muted: { tone: "calm", symbol: "muted", label: "Muted" },
  normal: { tone: "good", label: "Normal" },
};

export function stateChip(zone) {
  const [[alert, ...others], [ended]] = [zone.alerts.toSorted(byUrgency), missed(zone)];
  const fields = { ...STATES[zone.state] };
  if (alert) {
    const more = others.length ? ` +${others.length}` : "";
    fields.label = kindOf(alert).label + more + (zone.state === "acknowledged" ? ", seen" : "");
  } else if (ended) fields.label = `${kindOf(ended).label}, ended`;
  return chip(fields);
}
