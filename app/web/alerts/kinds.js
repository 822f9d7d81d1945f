// What each kind of alert is called, and how one is put in words.

import { amount } from "../lib/numbers.js";
import { duration, now, when } from "../lib/time.js";

// The most urgent first. One that is `lasting` stands until an operator accepts it.
const KINDS = {
  reservoir_low: { label: "Falling level", advice: "Start a pump, or see why it has stopped." },
  reservoir_short: { label: "Supply shortfall", advice: "No pump schedule holds the minimum." },
  high_flow: { label: "High flow", advice: "This may be a burst." },
  low_flow: { label: "Low flow", advice: "A valve may be shut, or supply lost." },
  meter_silent: { label: "Silent meter", advice: "A burst would go unseen." },
  meter_stuck: { label: "Stuck meter", advice: "A burst would go unseen." },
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

/** Such as "12.0 L/s above the forecast, 86.4 m³ in all". */
export function extent({ kind, meter, size, volume, reservoir, due, ended }, unit) {
  if (reservoir) {
    const left = Date.parse(due) - now();
    const time = left > 0 ? `reaches its minimum in ${duration(left)}` : "is under its minimum";
    return ended ? reservoir : `${reservoir} ${time}`;
  }
  if (meter) return meter;
  const side = size < 0 ? "below" : "above";
  const usual = kind === "night_flow" ? "earlier nights" : "the forecast";
  const span = kind === "level_shift" ? "a day" : "in all";
  const total = volume ? `, ${amount(Math.abs(volume), "m3")} ${span}` : "";
  return `${amount(Math.abs(size), unit)} ${side} ${usual}${total}`;
}

export function period(alert, timezone) {
  const [began, ended] = spanOf(alert);
  const [start, length] = [when(began, timezone), duration(ended - began)];
  return alert.ended ? `${start}, for ${length}` : `Since ${start} (${length})`;
}
