// What each kind of alert is called, and how one is put in words.

import { amount, volume as volumeText } from "../lib/numbers.js";
import { duration, now, when } from "../lib/time.js";

// The most urgent first. One that is `lasting` can be accepted as the new normal.
export const KINDS = {
  reservoir_low: { label: "Falling level", advice: "Start a pump, or see why it has stopped." },
  reservoir_short: { label: "Supply shortfall", advice: "No pump schedule holds the minimum." },
  high_flow: { label: "High flow", advice: "This may be a burst." },
  low_flow: { label: "Low flow", advice: "A valve may be shut, or supply lost." },
  meter_silent: { label: "Silent meter", advice: "A burst would go unseen." },
  meter_stuck: { label: "Stuck meter", advice: "A burst would go unseen." },
  reservoir_gauge: { label: "Faulty level gauge", advice: "The reservoir has no plan." },
  level_shift: {
    label: "Level shift",
    advice: "Accept it if this is the new normal.",
    lasting: true,
  },
  night_flow: { label: "Rising night flow", advice: "A leak may be growing.", lasting: true },
};

export const kindOf = ({ kind }) => KINDS[kind];
export const spanOf = ({ began, ended }) => [Date.parse(began), ended ? Date.parse(ended) : now()];

const urgency = (alert) => Object.keys(KINDS).indexOf(alert.kind) + (alert.acknowledged ? 10 : 0);
export const byUrgency = (one, other) => urgency(one) - urgency(other);
export const standing = (alerts) => alerts.filter((alert) => !alert.ended).sort(byUrgency);

function excess(flow, kind, unit) {
  const usual = kind === "night_flow" ? "earlier nights" : "the forecast";
  return `${amount(Math.abs(flow), unit)} ${flow < 0 ? "below" : "above"} ${usual}`;
}

/** Such as "120 L/s above the forecast now, grown from 20.0 L/s". Null unless a flow stands. */
export function presentSize({ kind, present_size, grown_from }, unit) {
  if (present_size === null) return null;
  const growth = grown_from ? `, grown from ${amount(Math.abs(grown_from), unit)}` : "";
  return `${excess(present_size, kind, unit)} now${growth}`;
}

/** Such as "12.0 L/s above the forecast on average, 86.4 m³ in all". */
export function extent({ kind, meter, size, volume, reservoir, due, ended, withdrawn }, unit) {
  if (withdrawn) return `Withdrawn: the readings${meter ? ` of ${meter}` : ""} were not right`;
  if (meter) return meter;
  if (reservoir) {
    const left = Date.parse(due) - now();
    const time = left > 0 ? `reaches its minimum in ${duration(left)}` : "is under its minimum";
    return ended ? reservoir : `${reservoir} ${time}`;
  }
  const total = volume
    ? `, ${volumeText(Math.abs(volume), unit)} ${ended ? "in all" : "so far"}`
    : "";
  return `${excess(size, kind, unit)} ${kind === "night_flow" ? "at most" : "on average"}${total}`;
}

export function period(alert, timezone) {
  const [began, ended] = spanOf(alert);
  const [start, length] = [when(began, timezone), duration(ended - began)];
  return alert.ended ? `${start}, for ${length}` : `Since ${start} (${length})`;
}
