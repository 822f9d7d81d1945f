// The alerts of all zones, by period, kind and zone.

import { pageLink, zoneLink } from "../lib/address.js";
import { get, saveFile } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { changed } from "../lib/news.js";
import { count, fixed } from "../lib/numbers.js";
import { DAY, iso, now } from "../lib/time.js";
import { loadZoneNames, summariesOf } from "../overview/data.js";
import { mutedChip } from "../overview/status.js";
import { button, field, select } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";
import { chip, empty } from "../parts/states.js";
import { alertButtons } from "./actions.js";
import { KINDS } from "./kinds.js";
import { alertLine, toneOf } from "./views.js";

const PAGE = 100;
const MOST_EXPORTED = 100_000;
const PERIODS = [
  ["7", "Last week"],
  ["28", "Last 4 weeks"],
  ["91", "Last 3 months"],
  ["365", "Last year"],
  ["", "Any time"],
];
const FORMATS = [
  ["xlsx", "Excel"],
  ["csv", "CSV"],
];

export function alertsPage(fields) {
  const chosen = { days: "28", kind: "", zone: "" };
  for (const name of Object.keys(chosen)) chosen[name] = fields.get(name) ?? chosen[name];
  const [total, filters, list, more] = [
    h("p.quiet"),
    h(".filters", { onchange }),
    h("ul.lines.all"),
    h(".more"),
  ];
  let limit = PAGE;
  let names;

  const query = () => ({
    start: chosen.days && iso(now() - chosen.days * DAY),
    kind: chosen.kind,
    zone: chosen.zone,
  });

  function onchange({ target }) {
    chosen[target.name] = target.value;
    limit = PAGE;
    history.replaceState(null, "", pageLink("alerts", chosen));
    changed();
  }

  async function load() {
    names ??= await loadZoneNames();
    // An address can name what does not exist.
    if (!names.includes(chosen.zone)) chosen.zone = "";
    if (!Object.hasOwn(KINDS, chosen.kind)) chosen.kind = "";
    if (!PERIODS.some(([days]) => days === chosen.days)) chosen.days = "28";
    const { alerts } = await get("alerts", { ...query(), limit: limit + 1 });
    const zones = await summariesOf(alerts.map((alert) => alert.zone));
    return { zones, alerts: alerts.filter((alert) => zones.has(alert.zone)) };
  }

  function show({ zones, alerts }) {
    const complete = alerts.length <= limit;
    if (!filters.hasChildNodes()) fill(filters, filterFields(names, chosen));
    fill(total, complete ? count(alerts.length, "alert") : `The newest ${fixed(limit)}`);
    fill(
      list,
      alerts.slice(0, limit).map((alert) => line(zones.get(alert.zone), alert)),
    );
    fill(
      more,
      !alerts.length && empty("No alert matches."),
      !complete && button("Show more", () => ((limit += 4 * PAGE), changed()), { id: "more" }),
    );
  }

  const save = button("Download", () => download(query()), { id: "download", symbol: "download" });
  const heading = h("header.heading", h("div", h("h1", "Alerts"), total), save);
  const board = h("section.card", { "aria-label": "Alerts" }, filters, list, more);
  return { node: h(".stack", heading, board), title: "Alerts", load, show };
}

function filterFields(zones, chosen) {
  const kinds = Object.entries(KINDS).map(([kind, { label }]) => [kind, label]);
  return [
    field("Period", select("days", PERIODS, chosen.days)),
    field("Kind", select("kind", [["", "All kinds"], ...kinds], chosen.kind)),
    field("Zone", select("zone", [["", "All zones"], ...zones.map((id) => [id, id])], chosen.zone)),
  ];
}

function line(zone, alert) {
  const stands =
    !alert.ended && chip({ tone: toneOf(zone, alert), symbol: "alert", label: "Standing" });
  const lead = [h("a", { href: zoneLink(zone.id) }, h("strong", zone.id)), " · "];
  return alertLine(zone, alert, [mutedChip(zone), stands, alertButtons(zone, alert)], lead);
}

function download(query) {
  ask("Download", {
    fields: [
      h("p", "Every alert that matches, with its sizes, volume and notes."),
      field("Format", select("format", FORMATS)),
    ],
    action: "Download",
    submit: ({ format }) =>
      saveFile(`alerts.${format}`, "alerts", { ...query, format, limit: MOST_EXPORTED }),
  });
}
