// A line of recent weeks, small enough for a table's cell.

import { NONE } from "../lib/numbers.js";

const [WIDTH, HEIGHT] = [72, 24];
const LEAST_RANGE = 0.3; // of the highest value, so that a steady zone's line is flat

function svg(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

/** A value that is null breaks the line. `best` is drawn as a dotted level. */
export function sparkline(values, best) {
  const known = [...values, best].filter((value) => value !== null);
  if (known.length < 2) return NONE;
  const low = Math.min(...known);
  const range = Math.max(Math.max(...known) - low, LEAST_RANGE * Math.abs(Math.max(...known))) || 1;
  const y = (value) => (HEIGHT * (1 - (value - low) / range)).toFixed(1);
  const steps = values.map((value, place) => {
    const point = `${(WIDTH * place) / (values.length - 1)} ${y(value)}`;
    if (value === null) return "";
    return (values[place - 1] ?? null) === null ? `M${point}h0` : `L${point}`;
  });
  const node = svg("svg", { class: "sparkline", viewBox: `0 0 ${WIDTH} ${HEIGHT}` });
  node.ariaHidden = "true"; // the rise beside it says the same
  if (best !== null) node.append(svg("path", { class: "best", d: `M0 ${y(best)}H${WIDTH}` }));
  node.append(svg("path", { d: steps.join("") }));
  return node;
}
