// All zones as a table that can be filtered.

import { zoneLink } from "../lib/address.js";
import { fill, h } from "../lib/dom.js";
import { count, fixed, NONE, number, percent, signed, unitName } from "../lib/numbers.js";
import { ago } from "../lib/time.js";
import { button, choices } from "../parts/controls.js";
import { card, chip, empty } from "../parts/states.js";
import { byName, deviation, isLate, isMuted, worstFirst } from "./status.js";

const PAGE = 50;
const COLUMNS = [
  "Flow now",
  "Against forecast",
  "Today",
  "Tomorrow",
  "Error, last week",
  "Newest reading",
];

// They outlast a visit to a zone.
let filter = "";
let order = 0;

export function zoneTable() {
  const [rows, more, orders] = [h("tbody"), h(".more"), h("div")];
  const search = h("input", {
    type: "search",
    placeholder: "Name or state",
    "aria-label": "Filter zones",
    value: filter,
    oninput: () => ((filter = search.value), (limit = PAGE), draw()),
  });
  const head = h(
    "tr",
    ["Zone", "State", ...COLUMNS].map((name) => h("th", { scope: "col" }, name)),
  );
  const table = h("table.zones", h("thead", head), rows);
  let zones = [];
  let limit = PAGE;

  function draw() {
    const wanted = filter.trim().toLowerCase();
    const found = zones
      .filter((zone) => `${zone.id}\n${zone.status.label}`.toLowerCase().includes(wanted))
      .sort([worstFirst, byName][order]);
    table.hidden = !found.length;
    fill(
      orders,
      choices("Order", ["Worst first", "By name"], order, (place) => ((order = place), draw())),
    );
    fill(rows, found.slice(0, limit).map(row));
    fill(
      more,
      !found.length && empty(`No zone matches “${filter}”.`),
      found.length > limit && [
        h("span.quiet", `${fixed(limit)} of ${count(found.length, "zone")}`),
        button("Show more", () => ((limit += 4 * PAGE), draw()), { id: "more" }),
      ],
    );
  }

  return {
    node: card("Zones", null, h(".actions", search, orders), table, more),
    show: (all) => ((zones = all), draw()),
  };
}

function row(zone) {
  const measure = (value, unit) =>
    value === null ? NONE : [number(value), h("small", ` ${unitName(unit)}`)];
  const cells = [
    measure(isLate(zone.newest_reading) ? null : zone.flow, zone.unit),
    gauge(deviation(zone)),
    measure(zone.today, "m3"),
    measure(zone.tomorrow, "m3"),
    percent(zone.error, 1),
    zone.newest_reading ? ago(zone.newest_reading) : NONE,
  ];
  const alsoMuted = isMuted(zone) && zone.status.symbol !== "muted";
  return h(
    "tr",
    h("th", { scope: "row" }, h("a", { href: zoneLink(zone.id), id: `zone-${zone.id}` }, zone.id)),
    h(
      "td.state",
      chip(zone.status),
      alsoMuted && chip({ tone: "calm", symbol: "muted", label: "Muted" }),
    ),
    cells.map((cell, place) => h("td", { "data-label": COLUMNS[place] }, cell)),
  );
}

/** A bar from the middle, which is full at 50%. */
function gauge(off) {
  if (off === null) return NONE;
  const width = Math.min(Math.abs(off), 50);
  const style = { left: `${off < 0 ? 50 - width : 50}%`, width: `${width}%` };
  return h("span.gauge", h("span.track", h("i", { style })), h("span", signed(percent(off))));
}
