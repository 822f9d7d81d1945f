// What a file holds and what it would change, before it is stored.

import { h } from "../lib/dom.js";
import { amount, count, fixed, number, unitName } from "../lib/numbers.js";
import { moment } from "../lib/time.js";
import { measureFields, saveMeter } from "../meters/settings.js";
import { checkbox } from "../parts/controls.js";
import { failure, notice } from "../parts/states.js";
import { forThisPage } from "./file-options.js";

const SHOWN = 30;
const ROLES = {
  time: "Time",
  timezone: "Time zone",
  name: "Meters' names",
  value: "Values",
  unit: "Units",
  quality: "Quality",
  ignored: "Not used",
};

const some = (names) =>
  names.slice(0, SHOWN).join(", ") +
  (names.length > SHOWN ? ` and ${names.length - SHOWN} more` : "");

/** A form's `fields`, the file's name first, and `declare`, which saves what they say of meters. */
export function previewOf({ file, own }, receipt, { timezone }) {
  const { accepted, meters, unknown_qualities } = receipt;
  // Of a meter with readings or with another zone, a file must not change the meaning.
  const blank = own.filter(({ state }) => !state.last && state.zones.length === 1);
  const questions = new Map();
  for (const { meter, stated_unit } of meters) {
    const stored = blank.find(({ id }) => id === meter);
    if (stored)
      questions.set(meter, { stored, ...measureFields(stored, { fixedUnit: stated_unit }) });
  }
  const rows = meters
    .slice(0, SHOWN)
    .map((one) => meterRow(one, timezone, questions.get(one.meter)));
  return {
    fields: [
      h("p", h("strong", file.name), h("span.quiet", ` · ${count(accepted, "reading")}`)),
      columnList(receipt.columns),
      h("ul.preview", rows),
      meters.length > SHOWN && h("small", `And ${count(meters.length - SHOWN, "more meter")}.`),
      unknown_qualities.length > 0 &&
        warning(
          "These words of quality are not known, and are taken for good",
          some(unknown_qualities),
        ),
      rejections(receipt),
      replacement(receipt),
      !accepted && failure("The file holds no reading that can be stored."),
    ].filter(Boolean),
    async declare() {
      for (const { stored, edits } of questions.values()) await saveMeter(stored, edits());
    },
  };
}

const warning = (title, text) => notice({ tone: "warning", symbol: "alert", title, text });

function columnList(columns) {
  const entry = ([role, label]) => {
    const names = columns.filter((column) => column.role === role).map(({ name }) => name);
    return names.length > 0 && [h("dt", label), h("dd", some(names))];
  };
  return h("dl.columns", Object.entries(ROLES).map(entry));
}

function meterRow(one, timezone, question) {
  const unit = (!question || one.stated_unit) && one.unit;
  const facts = [
    count(one.count, "reading"),
    one.mean !== null && `mean ${unit ? amount(one.mean, unit) : number(one.mean)}`,
    unit && one.stated_unit && one.stated_unit !== unit && `from ${unitName(one.stated_unit)}`,
    one.usable < one.count && `${fixed(one.count - one.usable)} not usable`,
    one.zones.length > 0 && `feeds ${some(one.zones)}`,
  ];
  return h(
    "li",
    h(
      "div",
      h("strong", one.meter),
      h("p.quiet", `${moment(one.first, timezone)} to ${moment(one.last, timezone)}`),
      h("p.quiet", facts.filter(Boolean).join(" · ")),
    ),
    one.chart?.length > 1 && sparkline(one),
    question?.node,
  );
}

function sparkline({ meter, chart }) {
  const scaled = (column) => {
    const values = chart.map((point) => point[column]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return {
      low,
      high,
      parts: values.map((value) => (high > low ? (value - low) / (high - low) : 0.5)),
    };
  };
  const [x, y] = [scaled(0), scaled(1)];
  const [svg, line] = ["svg", "polyline"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  svg.setAttribute("viewBox", "0 0 1 1");
  svg.setAttribute("preserveAspectRatio", "none");
  line.setAttribute(
    "points",
    x.parts.map((part, place) => `${part},${1 - y.parts[place]}`).join(" "),
  );
  svg.append(line);
  const [low, high] = [number(y.low), number(y.high)];
  const label = `${meter} runs from ${low} to ${high}`;
  return h(
    ".sparkline",
    { role: "img", "aria-label": label },
    svg,
    h("small", high),
    h("small", low),
  );
}

function rejections({ rejected, rejected_count }) {
  const rows = rejected
    .slice(0, 100)
    .map(({ row, reason }) =>
      h("li", `Row ${row}: ${forThisPage(reason, "under “Change how it is read”")}`),
    );
  const list = h("ul.rejected", { tabindex: 0, "aria-label": "Rejected rows" }, rows);
  return rejected_count > 0 && warning(`${count(rejected_count, "row")} will be left out`, list);
}

function replacement({ meters, replaced }) {
  if (!replaced) return null;
  const hit = meters.filter((one) => one.replaced);
  const zones = [...new Set(hit.flatMap((one) => one.zones))];
  const consent = checkbox("Replace them", "replace");
  consent.control.required = true;
  return warning(`${count(replaced, "stored value")} would be replaced`, [
    h(
      "p",
      `In ${some(hit.map((one) => one.meter))}`,
      zones.length > 0 && `, for ${zones.length > 1 ? "the zones" : "the zone"} ${some(zones)}`,
      ". It can be undone for 30 days.",
    ),
    consent,
  ]);
}
