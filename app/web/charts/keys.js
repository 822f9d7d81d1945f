// What explains a chart: its lines, its legend, and the readout under the pointer.

import { h, rem } from "../lib/dom.js";
import { colour } from "../lib/theme.js";

export const line = (name, width = 2, dash = "solid") => ({
  color: colour(name),
  width: (width * rem()) / 16,
  dash,
});

/** Each entry is [the swatch's class in styles/charts.css, label]. */
export const legend = (entries) =>
  h(
    "ul.legend",
    entries.filter(Boolean).map(([look, label]) => h("li", h(`i.${look}`), label)),
  );

/** Each row is [label, value]. */
export const readout = (title, rows) => [
  h("strong", title),
  h(
    "dl",
    rows.filter(Boolean).map(([label, value]) => [h("dt", label), h("dd", value)]),
  ),
];
