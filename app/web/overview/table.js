// All zones as a table that can be filtered.

import { address, zoneLink } from "../lib/address.js";
import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { reload } from "../lib/news.js";
import { count, fixed, NONE, number, percent, signed, unitName, volumeIn } from "../lib/numbers.js";
import { ago } from "../lib/time.js";
import { button, choices, select } from "../parts/controls.js";
import { card, chip, empty } from "../parts/states.js";
import { deviation, flowIsOld, isMuted, stateChip, STATES, whyUnchecked } from "./status.js";

const PAGE = 250; // nobody presses a button on a wall
const COLUMNS = [
  "Flow now",
  "Against forecast",
  "Today",
  "Tomorrow",
  "Error, last week",
  "Newest reading",
];

const ORDERS = ["worst", "name"];
const TYPING_PAUSE = 200;

// They outlast a visit to a zone.
const query = { search: "", state: "", order: "worst" };
let view = 0;

export function zoneTable() {
  if (address().get("view") === "tiles") view = 1;
  const [rows, more, options] = [h("tbody"), h(".more"), h(".actions")];
  const search = h("input", {
    type: "search",
    placeholder: "Name",
    "aria-label": "Filter zones",
    value: query.search,
    oninput() {
      clearTimeout(typing);
      typing = setTimeout(() => choose({ search: search.value.trim() }), TYPING_PAUSE);
    },
  });
  const states = h("select", {
    "aria-label": "State",
    onchange: () => choose({ state: states.value }),
  });
  const head = h(
    "tr",
    ["Zone", "State", ...COLUMNS].map((name) => h("th", { scope: "col" }, name)),
  );
  const table = h("table.rows.zones", h("thead", head), rows);
  let limit = PAGE;
  let typing;

  function choose(changes, most = PAGE) {
    Object.assign(query, changes);
    limit = most;
    reload();
  }

  function showOptions() {
    table.classList.toggle("tiles", view === 1);
    const order = (place) => choose({ order: ORDERS[place] }, limit);
    fill(
      options,
      choices("Order", ["Worst first", "By name"], ORDERS.indexOf(query.order), order),
      choices("View", ["Table", "Tiles"], view, (place) => ((view = place), showOptions())),
    );
  }

  function show({ zones, total }, counts) {
    table.hidden = !zones.length;
    showOptions();
    fill(states, stateOptions(counts.states));
    states.value = query.state;
    fill(rows, zones.map(row));
    fill(
      more,
      !total && empty("No zone matches."),
      total > zones.length && [
        h("span.quiet", `${fixed(zones.length)} of ${count(total, "zone")}`),
        button("Show more", () => choose({}, limit + 4 * PAGE), { id: "more" }),
      ],
    );
  }

  return {
    node: card("Zones", null, h(".actions", search, states, options), table, more),
    load: () => get("overview", { ...query, limit }),
    show,
  };
}

function stateOptions(counts) {
  const offered = Object.entries(counts)
    .filter(([state, zones]) => zones || state === query.state)
    .map(([state, zones]) => [state, `${STATES[state].label} (${fixed(zones)})`]);
  return [...select(null, [["", "Any state"], ...offered]).options];
}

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
  const alsoMuted = isMuted(zone) && zone.state !== "muted";
  return h(
    "tr",
    h("th", { scope: "row" }, h("a", { href: zoneLink(zone.id), id: `zone-${zone.id}` }, zone.id)),
    h(
      "td.state",
      stateChip(zone),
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
