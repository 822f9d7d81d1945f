// Every reservoir with its next change, and the tariffs.

import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count } from "../lib/numbers.js";
import { isAdmin } from "../lib/session.js";
import { loadMuted } from "../overview/data.js";
import { button } from "../parts/controls.js";
import { card, empty } from "../parts/states.js";
import { planLoader, reservoirLink } from "./data.js";
import { editReservoir } from "./reservoir-form.js";
import { advice, levelFigures, muteNotice } from "./summary.js";
import { addPrices, editTariff } from "./tariff-form.js";

export function supplyPage() {
  const [node, loadPlan] = [h(".stack"), planLoader()];

  async function load() {
    const [{ reservoirs }, { tariffs }] = await Promise.all([get("reservoirs"), get("tariffs")]);
    const plans = await Promise.all(reservoirs.map(loadPlan));
    return { reservoirs, plans, tariffs, muted: await loadMuted() };
  }

  function show({ reservoirs, plans, tariffs, muted }) {
    const adding = (noun, open) =>
      isAdmin() && button(`Add a ${noun}`, () => open(), { id: `add-${noun}`, symbol: "plus" });
    const about = h("p.quiet", "Plans are advice. Diurnal commands no pump.");
    fill(
      node,
      h("header.heading", h("div", h("h1", "Supply"), about), adding("reservoir", editReservoir)),
      reservoirs.map((reservoir, place) => reservoirCard(reservoir, plans[place], muted)),
      !reservoirs.length &&
        h(".card", empty("No reservoir yet. With one, the forecast becomes a pump plan.")),
      card(
        "Tariffs",
        !tariffs.length && "Without a tariff, a plan aims at the steadiest flow.",
        adding("tariff", editTariff),
        h("ul.lines", tariffs.map(tariffLine)),
      ),
    );
  }

  return { node, title: "Supply", load, show };
}

const reservoirCard = (reservoir, plan, muted) =>
  h(
    "section.card",
    { "aria-label": reservoir.id },
    h("h2", h("a", { href: reservoirLink(reservoir.id) }, reservoir.id)),
    muteNotice(reservoir, muted),
    advice(reservoir, plan),
    !plan.problem && h("dl.figures.small", levelFigures(plan)),
  );

const tariffLine = ({ id, price, currency, periods, timezone }) =>
  h(
    "li",
    h(
      ".words",
      h("strong", id),
      h("p.quiet", `${price} ${currency} a kWh, ${count(periods.length, "period")}, ${timezone}`),
    ),
    isAdmin() && [
      button("Add prices", () => addPrices(id), { id: `prices-${id}`, symbol: "upload" }),
      button("Change", () => editTariff(id), { id: `change-${id}`, symbol: "settings" }),
    ],
  );
