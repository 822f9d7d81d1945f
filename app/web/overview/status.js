// How a zone stands, from its summary, and which zones come first.

import { byUrgency, kindOf } from "../alerts/kinds.js";
import { age, DAY, HOUR } from "../lib/time.js";

const LATE = 2.5 * HOUR; // an hourly meter's newest reading can be two hours old

export const isLate = (time) => !time || age(time) > LATE;
export const isMuted = (zone) => Boolean(zone.muted_until) && age(zone.muted_until) < 0;

/** Flow against forecast in per cent, if both are current. */
export const deviation = ({ flow, expected, newest_reading }) =>
  flow !== null && expected > 0 && !isLate(newest_reading) ? 100 * (flow / expected - 1) : null;

/** A chip's fields, and a rank that is lower for worse. */
export function statusOf(zone) {
  const [alert, ...others] = zone.alerts.toSorted(byUrgency);
  if (alert) {
    const label = kindOf(alert).label + (others.length ? ` +${others.length}` : "");
    return alert.acknowledged
      ? { rank: 1, tone: "warning", symbol: "seen", label: `${label}, seen`, alert }
      : { rank: 0, tone: "danger", label, alert };
  }
  if (!zone.newest_reading) return { rank: 4, tone: "calm", label: "No readings" };
  if (age(zone.newest_reading) > 7 * DAY)
    return { rank: 3, tone: "warning", label: "Old readings" };
  if (isLate(zone.newest_reading)) return { rank: 2, tone: "warning", label: "Late readings" };
  if (zone.today === null) return { rank: 3, tone: "calm", label: "No forecast" };
  if (zone.problem) return { rank: 3, tone: "warning", symbol: "alert", label: "Fault" };
  if (isMuted(zone)) return { rank: 5, tone: "calm", symbol: "muted", label: "Muted" };
  return { rank: 6, tone: "good", label: "Normal" };
}

const alphabet = new Intl.Collator("en", { numeric: true });

export const byName = (one, other) => alphabet.compare(one.id, other.id);

// Small deviations do not count, or calm zones would trade places at every reading.
const offBy = (zone) => Math.floor(Math.abs(deviation(zone)) / 20);

export const worstFirst = (one, other) =>
  one.status.rank - other.status.rank ||
  (one.status.alert && byUrgency(one.status.alert, other.status.alert)) ||
  offBy(other) - offBy(one) ||
  byName(one, other);
