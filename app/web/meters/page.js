// Every meter, with what it measures, and the imports that can be undone.

import { zoneLink } from "../lib/address.js";
import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, fixed, NONE, unitName } from "../lib/numbers.js";
import { isAdmin } from "../lib/session.js";
import { date, localTime } from "../lib/time.js";
import { loadMuted } from "../overview/data.js";
import { mutedChip } from "../overview/status.js";
import { button } from "../parts/controls.js";
import { card, empty } from "../parts/states.js";
import { KINDS, STAMPS } from "../setup/inputs.js";
import { importRow, titleOf } from "./imports.js";
import { editMeter } from "./settings.js";

const PAGE = 25;
const COLUMNS = ["Kind", "Unit", "Stamp", "Time zone", "Readings", "Zones", "Imports"];

export function metersPage(fields) {
  const [rows, importRows, news] = [h("tbody"), h("ul.imports"), h("div", { role: "status" })];
  const [moreMeters, moreImports] = [h(".more"), h(".more")];
  const search = h("input", {
    type: "search",
    placeholder: "Meter, zone or file",
    "aria-label": "Filter meters and imports",
    value: fields.get("meter"),
    oninput: draw,
  });
  const head = ["Meter", ...COLUMNS].map((name) => h("th", { scope: "col" }, name));
  const table = h("table.meter-table", h("thead", h("tr", head, h("td"))), rows);
  const limits = { meter: PAGE, import: PAGE };
  let data;

  function draw() {
    const wanted = search.value.trim().toLowerCase();
    const matches = (...names) => names.some((name) => name.toLowerCase().includes(wanted));
    const meters = data.meters.filter(({ id, state }) => matches(id, ...state.zones));
    const ids = new Set(meters.map(({ id }) => id));
    const imports = data.imports.filter(
      (one) => matches(titleOf(one)) || one.meters.some(({ meter }) => ids.has(meter)),
    );
    table.hidden = !meters.length;
    fill(rows, meters.slice(0, limits.meter).map(meterRow));
    fill(
      importRows,
      imports.slice(0, limits.import).map((one) => importRow(one, (said) => fill(news, said))),
    );
    fill(moreMeters, rest("meter", meters.length));
    fill(moreImports, rest("import", imports.length));
  }

  function rest(noun, total) {
    if (!total) return empty(search.value ? `No ${noun} matches.` : `There is no ${noun}.`);
    const more = () => ((limits[noun] += 4 * PAGE), draw());
    return (
      total > limits[noun] && [
        h("span.quiet", `${fixed(limits[noun])} of ${count(total, noun)}`),
        button("Show more", more, { id: `more-${noun}` }),
      ]
    );
  }

  function zoneName(id) {
    const muted = data.muted.has(id) && mutedChip(data.muted.get(id));
    return h("span", h("a", { href: zoneLink(id) }, id), muted && [" ", muted]);
  }

  function meterRow(meter) {
    const { id, kind, unit, stamp, timezone, state } = meter;
    const imports = data.imports.filter((one) => one.meters.some((its) => its.meter === id));
    const cells = [
      KINDS[kind],
      unit ? unitName(unit) : NONE,
      STAMPS[stamp],
      timezone ?? NONE,
      state.last
        ? [state.first, state.last].map((time) => fullDate(time, timezone)).join(" to ")
        : NONE,
      state.zones.length ? state.zones.flatMap((zone) => [", ", zoneName(zone)]).slice(1) : NONE,
      imports.length || NONE,
    ];
    // A row that looks the same is kept through a refresh, so the meter is looked up afresh.
    const change = () => editMeter(data.meters.find((one) => one.id === id));
    return h(
      "tr",
      h("th", { scope: "row" }, id),
      cells.map((cell, place) => h("td", { "data-label": COLUMNS[place] }, cell)),
      h("td", isAdmin() && button("Change", change, { id: `change-${id}` })),
    );
  }

  const about = "Files and deletions of the last 30 days, newest first.";
  return {
    node: h(
      ".stack",
      h("header.heading", h("h1", "Meters"), h("div", search)),
      h("section.card", { "aria-label": "Meters" }, table, moreMeters),
      card("Imports", about, null, news, importRows, moreImports),
    ),
    title: "Meters",
    load: async () => {
      const [meters, imports, muted] = await Promise.all([
        get("meters"),
        get("imports"),
        loadMuted(),
      ]);
      return { ...meters, ...imports, muted };
    },
    show: (loaded) => ((data = loaded), draw()),
  };
}

function fullDate(time, timezone) {
  timezone ??= "UTC";
  return `${date(time, timezone)} ${localTime(time, timezone).getUTCFullYear()}`;
}
