// All zones as a table that can be filtered.

import { address, zoneLink } from "../lib/address.js";
import { fill, h } from "../lib/dom.js";
import { count, fixed, NONE, number, percent, signed, unitName, volumeIn } from "../lib/numbers.js";
import { ago } from "../lib/time.js";
import { button, choices } from "../parts/controls.js";
import { card, chip, empty } from "../parts/states.js";
import { byName, deviation, flowIsOld, isMuted, whyUnchecked, worstFirst } from "./status.js";

const PAGE = 250; // nobody presses a button on a wall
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
let view = 0;

export function zoneTable() {
  if (address().get("view") === "tiles") view = 1;
  const [rows, more, options] = [h("tbody"), h(".more"), h(".actions")];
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
      .filter((zone) => words(zone).toLowerCase().includes(wanted))
      .sort([worstFirst, byName][order]);
    table.hidden = !found.length;
    table.classList.toggle("tiles", view === 1);
    fill(
      options,
      choices("Order", ["Worst first", "By name"], order, (place) => ((order = place), draw())),
      choices("View", ["Table", "Tiles"], view, (place) => ((view = place), draw())),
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
    node: card("Zones", null, h(".actions", search, options), table, more),
    show: (all) => ((zones = all), draw()),
  };
}

const words = (zone) =>
  [zone.id, zone.status.label, isMuted(zone) && "muted", zone.unchecked && "not checked"]
    .filter(Boolean)
    .join("\n");

function row(zone) {
  const measure = (value, unit) =>
    value === null ? NONE : [number(value), h("small", ` ${unitName(unit)}`)];
  const { name, size } = volumeIn(zone.unit);
  const flow = measure(zone.flow, zone.unit);
  const cells = [
    zone.flow !== null && flowIsOld(zone) ? h("span.old", h("s", flow), " old") : flow,
    gauge(deviation(zone)),
    ...[zone.today, zone.tomorrow].map((volume) => measure(volume && volume / size, name)),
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
      zone.unchecked && h("small.why", { title: zone.unchecked.detail }, whyUnchecked(zone)),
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
