// The league table: which zones lose water, in the order in which to survey them.

import { pageLink } from "../lib/address.js";
import { get, optional } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { reload, whenNew } from "../lib/news.js";
import {
  count,
  fixed,
  NONE,
  number,
  percent,
  signed,
  unitName,
  volume,
  volumeIn,
} from "../lib/numbers.js";
import { DAY, day, iso } from "../lib/time.js";
import { summariesOf } from "../overview/data.js";
import { mutedChip } from "../overview/status.js";
import { button, field, select } from "../parts/controls.js";
import { card, chip, empty, failure } from "../parts/states.js";
import { downloadLeakage } from "./download.js";
import { sparkline } from "./sparkline.js";

const PAGE = 50;
const USE_CHANGED = 0.15; // beyond this, the night's rise may well be customers'

const measure = (value, unit, sign = String) =>
  value === null ? NONE : [sign(number(value)), unit && h("small", ` ${unitName(unit)}`)];
function daily(cubicMetres, flowUnit, sign) {
  const { name, size } = volumeIn(flowUnit);
  return measure(cubicMetres && cubicMetres / size, `${name}/d`, sign);
}
const change = (now, then) => (now === null || then === null ? NONE : signed(number(now - then)));

// Each is [label, cell]. With a third field, it is left out unless some zone has that.
const COLUMNS = [
  ["Excess", (zone) => h("b", daily(zone.excess_m3_per_day, zone.unit))],
  ["Cost a day", (zone) => measure(zone.excess_cost_per_day), "excess_cost_per_day"],
  ["Night flow", (zone) => measure(zone.night_flow, zone.unit)],
  ["Best", (zone) => measure(zone.best)],
  ["On last week", (zone) => change(zone.night_flow, zone.last_week)],
  ["On last year", (zone) => change(zone.night_flow, zone.last_year), "last_year"],
  ["13 weeks", (zone) => sparkline(zone.trend, zone.best)],
  ["Rise a month", (zone) => daily(zone.monthly_rise_m3_per_day, zone.unit, signed)],
  [
    "Loss a connection",
    (zone) => measure(zone.loss_litres_per_connection_day, "L/d"),
    "loss_litres_per_connection_day",
  ],
  ["Loss a km", (zone) => measure(zone.loss_m3_per_km_day, "m3/d"), "loss_m3_per_km_day"],
  ["Measured", (zone) => percent(Math.floor(100 * zone.coverage))],
];

export function leaguePage(fields) {
  const query = { group: fields.get("group") ?? "", date: fields.get("date") ?? "" };
  const [title, filters, table, more] = [
    h("div"),
    h(".actions"),
    h("table.rows.league"),
    h(".more"),
  ];
  const save = button("Download", () => downloadLeakage(query), { symbol: "download" });
  const about =
    "By excess: the night flow above the best that the zone has held for four weeks. " +
    "Losses need a zone's night use, which is in its settings.";
  const node = h(
    ".stack",
    h("header.heading", title, h(".actions.choosers", filters, save)),
    card("Survey order", about, null, table, more),
  );
  // The figures change once a day, and with a file.
  const loadIfNew = whenNew(() => optional(get("leakage", query)));
  let limit = PAGE;

  async function load({ groups }) {
    const league = await loadIfNew({});
    const shown = league.zones?.slice(0, limit).map(({ zone }) => zone);
    return { ...league, groups: Object.keys(groups), summaries: await summariesOf(shown) };
  }

  function show({ zones = [], date, groups, summaries, problem }) {
    const columns = COLUMNS.filter(([, , name]) => !name || zones.some((z) => z[name] !== null));
    const heads = ["Zone", ...columns.map(([label]) => label)];
    fill(title, h("h1", "Leakage"), date && h("p.quiet", summary(zones, date)));
    if (!filters.hasChildNodes()) fill(filters, choosers(query, groups, date));
    table.hidden = !zones.length;
    fill(
      table,
      h(
        "thead",
        h(
          "tr",
          heads.map((label) => h("th", { scope: "col" }, label)),
        ),
      ),
      h(
        "tbody",
        zones.slice(0, limit).map((zone) => row(zone, columns, summaries.get(zone.zone))),
      ),
    );
    fill(
      more,
      problem ? failure(problem) : !zones.length && empty("There is no zone yet."),
      zones.length > limit && [
        h("span.quiet", `${fixed(limit)} of ${count(zones.length, "zone")}`),
        button("Show more", () => ((limit += 4 * PAGE), reload()), { id: "more" }),
      ],
    );
  }

  return { node, title: "Leakage", load, show };
}

function summary(zones, date) {
  const [first, last] = [7, 1].map((days) => day(iso(Date.parse(date) - days * DAY)));
  const excess = zones.reduce((sum, zone) => sum + zone.excess_m3_per_day, 0);
  const ranked = count(zones.filter((zone) => zone.rank).length, "ranked zone");
  return `${first} to ${last} · ${volume(excess, zones[0]?.unit)} a day of excess in ${ranked}`;
}

/** The choice is kept in the address, so that a meeting can be sent its link. */
function choosers(query, groups, date) {
  const group = select("group", [["", "All zones"], ...groups.map((g) => [g, g])], query.group);
  const before = h("input", { type: "date", value: date, min: "1970-01-01" });
  const go = (changes) => (location.hash = pageLink("leakage", { ...query, ...changes }));
  group.onchange = () => go({ group: group.value });
  // A date that is being typed changes with each digit, so it counts once it is complete.
  const chosen = () => before.validity.valid && before.value !== date && go({ date: before.value });
  let typing = false;
  before.onkeydown = ({ key }) => (key === "Enter" ? chosen() : (typing = true));
  before.onchange = () => typing || chosen();
  before.onblur = () => typing && chosen();
  return [groups.length > 0 && field("Group", group), field("Week before", before)];
}

function row(zone, columns, summary) {
  const alerting = summary?.alerts.some(({ kind }) => kind === "night_flow");
  const useChanged = zone.excess > 0 && Math.abs(zone.daytime_use_change) > USE_CHANGED;
  const use = `Daytime use ${signed(percent(100 * zone.daytime_use_change))}`;
  const href = pageLink("leakage", { zone: zone.zone });
  return h(
    "tr",
    h(
      "th",
      { scope: "row" },
      h("span.rank", zone.rank ?? NONE),
      h(
        "div",
        h("a", { href, id: `zone-${zone.zone}` }, zone.zone),
        alerting && chip({ tone: "danger", label: "Rising" }),
        summary && mutedChip(summary),
        useChanged && chip({ tone: "calm", label: use }),
      ),
    ),
    columns.map(([label, cell]) => h("td", { "data-label": label }, cell(zone))),
  );
}
