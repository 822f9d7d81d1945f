// What is marked behind a flow: alerts, excluded periods, the present, and clock changes.

import { kindOf, spanOf, standing } from "../alerts/kinds.js";
import { rem } from "../lib/dom.js";
import { colour } from "../lib/theme.js";
import { clockChanges, DAY } from "../lib/time.js";
import { line } from "./keys.js";

const LETTER = 0.48; // rem, the width of one in a caption

/** Plotly's `shapes` and `annotations`. A caption is left off where a more urgent one stands. */
export function marks({ alerts = [], exclusions = [], present, timezone }, [from, to], width) {
  const changes = to - from < 32 * DAY ? clockChanges(from, to, timezone) : [];
  const inView = [
    ...standing(alerts).map(alertMark),
    ...(present ? [{ x0: present.time, x1: present.time, text: present.text }] : []),
    ...alerts.filter((alert) => alert.ended).map(alertMark),
    ...changes.map(({ time, text }) => ({ x0: time, x1: time, text, dash: "dot" })),
    ...exclusions.map(({ start, end }) => ({
      x0: Date.parse(start),
      x1: Date.parse(end),
      text: "Excluded",
      opacity: 0.14,
    })),
  ]
    .filter(({ x0, x1 }) => from < x1 && x0 < to)
    .map((mark) => ({ ...mark, x0: Math.max(mark.x0, from), x1: Math.min(mark.x1, to) }));
  const pixel = (to - from) / width;
  return {
    shapes: inView.map((mark) => shape(mark, pixel)),
    annotations: captions(inView, [from, to], LETTER * rem() * pixel),
  };
}

/** A lasting alert is a strip along the top, or it would tint the whole chart for weeks. */
function alertMark(alert) {
  const [x0, x1] = spanOf(alert);
  const { label, lasting } = kindOf(alert);
  const look = lasting
    ? { tone: "warning", opacity: alert.ended ? 0.3 : 0.5, y0: 0.98 }
    : { tone: "danger", opacity: alert.ended ? 0.09 : 0.13 };
  return { x0, x1, text: label, ...look };
}

function shape({ x0, x1, y0 = 0, tone = "quiet", opacity, dash }, pixel) {
  const place = { x0, x1, y0, y1: 1, yref: "paper" };
  if (!opacity) return { type: "line", ...place, line: line(tone, 1, dash) };
  const wide = { x0: Math.min(x0, x1 - 3 * pixel) }; // an hour must show within a year
  const fillcolor = colour(tone, opacity);
  return { type: "rect", ...place, ...wide, fillcolor, line: { width: 0 }, layer: "below" };
}

/** A period's caption ends with it, and a line's follows it. `letter` is a letter's width in ms. */
function captions(inView, [from, to], letter) {
  const placed = [];
  for (const { x1, text, tone = "quiet", opacity } of inView) {
    const length = (text.length + 1) * letter;
    const left = Math.max(from, Math.min(opacity ? x1 - length : x1, to - length));
    if (placed.every((other) => other.right <= left || left + length <= other.left)) {
      placed.push({ left, right: left + length, text, tone });
    }
  }
  return placed.map(({ left, right, text, tone }) => ({
    text,
    x: (left + right) / 2,
    y: 1,
    yref: "paper",
    xanchor: "center",
    yanchor: "bottom",
    showarrow: false,
    font: { color: colour(tone), weight: 600 },
  }));
}
