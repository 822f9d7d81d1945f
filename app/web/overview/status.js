// How a zone stands, from its summary, and which zones come first.

import { byUrgency, kindOf } from "../alerts/kinds.js";
import { age, DAY, HOUR, when } from "../lib/time.js";
import { chip } from "../parts/states.js";

const LATE = 2.5 * HOUR; // an hourly meter's newest reading can be two hours old

// Why a zone is not being checked. With an `old` reason, its last flow is not the present one.
const UNCHECKED = {
  no_scheduler: { label: "No scheduler", old: true },
  failed: { label: "The check failed", old: true },
  no_readings: { label: "No recent readings", old: true },
  meter_silent: { label: "A meter is silent", old: true },
  meter_stuck: { label: "A meter is stuck", old: true },
  boundary_moved: { label: "Its boundary has moved" },
  no_model: { label: "No model yet" },
  too_little_history: { label: "Too few days of readings" },
};

export const isLate = (time) => !time || age(time) > LATE;
export const isMuted = (zone) => Boolean(zone.muted_until) && age(zone.muted_until) < 0;
export const isStalled = (zone) => zone.unchecked?.reason === "no_scheduler";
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

/** A chip's fields, and a rank that is lower for worse. */
export function statusOf(zone) {
  const [alert, ...others] = zone.alerts.toSorted(byUrgency);
  const [ended] = missed(zone);
  if (alert) {
    const label = kindOf(alert).label + (others.length ? ` +${others.length}` : "");
    if (isMuted(zone)) return { rank: 3, tone: "calm", symbol: "alert", label, alert };
    return alert.acknowledged
      ? { rank: 1, tone: "warning", symbol: "seen", label: `${label}, seen`, alert }
      : { rank: 0, tone: "danger", label, alert };
  }
  if (ended) {
    const label = `${kindOf(ended).label}, ended`;
    return { rank: isMuted(zone) ? 3.5 : 2, tone: "warning", symbol: "alert", label };
  }
  const unchecked = { rank: 4, tone: "warning", symbol: "offline", label: "Not checked" };
  if (isStalled(zone)) return unchecked;
  if (!zone.newest_reading) return { rank: 6, tone: "calm", label: "No readings" };
  if (age(zone.newest_reading) > 7 * DAY)
    return { rank: 5, tone: "warning", label: "Old readings" };
  if (isLate(zone.newest_reading)) return { rank: 4, tone: "warning", label: "Late readings" };
  if (zone.today === null) return { rank: 5, tone: "calm", label: "No forecast" };
  if (zone.problem) return { rank: 5, tone: "warning", symbol: "alert", label: "Fault" };
  if (zone.unchecked) return unchecked;
  if (isMuted(zone)) return { rank: 7, tone: "calm", symbol: "muted", label: "Muted" };
  return { rank: 8, tone: "good", label: "Normal" };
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
