// One zone's leakage: where it stands, how it came there, and what repairs have saved.

import { kindOf } from "../alerts/kinds.js";
import { pageLink, zoneLink } from "../lib/address.js";
import { get, zonePath } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { whenNew } from "../lib/news.js";
import { number, signed, unitName, volumeIn } from "../lib/numbers.js";
import { mayOperate } from "../lib/session.js";
import { DAY, day, iso } from "../lib/time.js";
import { loadSummary } from "../overview/data.js";
import { mutedChip } from "../overview/status.js";
import { button } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { figure } from "../parts/states.js";
import { downloadLeakage } from "./download.js";
import { recordRepair, repairsCard } from "./repairs.js";
import { weeksCard } from "./weeks.js";

export function zoneLeakagePage(name) {
  const [title, tools, numbers] = [h("div"), h(".actions.tools"), h("dl.card.figures")];
  const cards = [weeksCard(), repairsCard()];
  const board = h(
    ".stack.leakage",
    numbers,
    cards.map((card) => card.node),
  );
  const loadIfNew = whenNew(loadLeakage);

  async function load() {
    const summary = await loadSummary(name);
    return summary ? { ...(await loadIfNew(summary)), summary } : null;
  }

  function show(data) {
    const about = data
      ? [
          `Leakage in the week to ${day(iso(Date.parse(data.date) - DAY))} · `,
          h("a", { href: zoneLink(name) }, "Flow and alerts"),
        ]
      : "There is no such zone, or this key may not see it.";
    fill(
      title,
      h("a.back", { href: pageLink("leakage") }, icon("back"), "League table"),
      h("h1", name),
      h("p.quiet", about),
      data && mutedChip(data.summary),
    );
    board.hidden = tools.hidden = !data;
    if (!data) return;
    fill(
      tools,
      button("Download", () => downloadLeakage({ zone: name }), { id: "save", symbol: "download" }),
      mayOperate() &&
        button("Record a repair", () => recordRepair(data.summary), {
          id: "repair",
          symbol: "plus",
        }),
    );
    fill(numbers, figures(data.standing));
    for (const card of cards) card.show(data);
  }

  const node = h(".stack", h("header.heading", title, tools), board);
  return { node, title: `Leakage in ${name}`, load, show };
}

async function loadLeakage(summary) {
  const [{ date, zones }, weeks, { repairs }, { alerts }] = await Promise.all([
    get("leakage", { zone: summary.id }),
    ...["/leakage", "/repairs", "/alerts"].map((path) => get(zonePath(summary.id, path))),
  ]);
  // Those that can move a week's night flow.
  const lasting = alerts.filter(
    (alert) => alert.size > 0 && !alert.withdrawn && (kindOf(alert).lasting || alert.burst),
  );
  return { summary, date, standing: zones[0], ...weeks, repairs, alerts: lasting };
}

function figures(zone) {
  const [unit, cost] = [unitName(zone.unit), zone.excess_cost_per_day];
  const { name, size } = volumeIn(zone.unit);
  const daily = (cubicMetres) => number(cubicMetres && cubicMetres / size);
  const optional = (value, words) => value !== null && `${number(value)} ${words}`;
  const perConnection = optional(zone.loss_litres_per_connection_day, "L a connection");
  const perKm = optional(zone.loss_m3_per_km_day, "m³ a km");
  const lossNote =
    zone.loss_m3_per_day === null
      ? "It needs the zone's night use"
      : [perConnection, perKm].filter(Boolean).join(", ");
  return [
    figure("Night flow", number(zone.night_flow), unit, optional(zone.last_year, "a year ago")),
    figure("Best", number(zone.best), unit, "Held for four weeks"),
    figure(
      "Excess",
      daily(zone.excess_m3_per_day),
      `${name}/d`,
      cost !== null && `It costs ${number(cost)} a day`,
    ),
    figure(
      "Rise a month",
      signed(daily(zone.monthly_rise_m3_per_day)),
      `${name}/d`,
      "Over 13 weeks",
    ),
    figure("Loss", daily(zone.loss_m3_per_day), `${name}/d`, lossNote),
  ];
}
