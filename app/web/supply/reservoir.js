// One reservoir: what to do next, then its level, then its pump runs.

import { legend } from "../charts/keys.js";
import { chart } from "../charts/plot.js";
import { pageLink } from "../lib/address.js";
import { get, saveFile } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { unitName } from "../lib/numbers.js";
import { isAdmin } from "../lib/session.js";
import { loadMuted } from "../overview/data.js";
import { button } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { card } from "../parts/states.js";
import { levelFigure, pumpFigure } from "./charts.js";
import { planLoader, reservoirPath } from "./data.js";
import { editOutages } from "./outages.js";
import { editReservoir } from "./reservoir-form.js";
import { advice, costFigures, levelFigures, muteNotice } from "./summary.js";

export function reservoirPage(name) {
  const [title, tools, messages] = [h("div"), h(".actions.tools"), h(".stack.tight")];
  const [numbers, pumpKey, loadPlan] = [h("dl.card.figures"), h("div"), planLoader()];
  const levels = chart("The planned level and its band, between the limits");
  const pumps = chart("The planned inflow, with the demand and the price");
  const levelKey = legend([
    ["forecast", "Level, m"],
    ["band", "80% band"],
    ["base", "Maximum"],
    ["minimum", "Minimum"],
  ]);
  const board = h(
    ".stack",
    numbers,
    card("Level", "If the plan is followed as it stands", null, levels.node, levelKey),
    card("Pumping", null, null, pumps.node, pumpKey),
  );
  const node = h(".stack", h("header.heading", title, tools), messages, board);
  let drawn;

  async function load() {
    const reservoir = (await get("reservoirs")).reservoirs.find(({ id }) => id === name);
    return reservoir
      ? { reservoir, plan: await loadPlan(reservoir), muted: await loadMuted() }
      : {};
  }

  function show({ reservoir, plan, muted }) {
    const back = h("a.back", { href: pageLink("supply") }, icon("back"), "All reservoirs");
    fill(title, back, h("h1", name), h("p.quiet", about(reservoir)));
    board.hidden = !plan?.points;
    fill(tools, reservoir && toolbar(name, !board.hidden));
    fill(messages, reservoir && [muteNotice(reservoir, muted), advice(reservoir, plan)]);
    if (board.hidden) return;
    fill(numbers, levelFigures(plan), costFigures(plan));
    if (plan === drawn) return;
    drawn = plan;
    fill(pumpKey, pumpLegend(plan));
    levels.draw((width) => levelFigure(reservoir, plan, width));
    pumps.draw((width) => pumpFigure(plan, width));
  }

  return { node, title: name, load, show };
}

function about(reservoir) {
  if (!reservoir) return "There is no such reservoir, or this key may not see it.";
  const { zones, source } = reservoir;
  const facts = [zones.length && `Feeds ${zones.join(", ")}`, source && `Draws from ${source}`];
  return facts.filter(Boolean).join(" · ");
}

const pumpLegend = ({ unit, currency }) =>
  legend([
    ["band", `Inflow, ${unitName(unit)}`],
    ["measured", "Demand"],
    currency && ["price", `Price, ${currency} a kWh`],
  ]);

function toolbar(name, planned) {
  const saving = (label, format) =>
    button(label, () => download(name, format), { id: format, symbol: "download" });
  const editing = (label, symbol, open) => button(label, () => open(name), { id: symbol, symbol });
  return [
    planned && [saving("Excel", "xlsx"), saving("CSV", "csv")],
    isAdmin() && [
      editing("Outages", "offline", editOutages),
      editing("Settings", "settings", editReservoir),
    ],
  ];
}

async function download(name, format) {
  await saveFile(`${name}-plan.${format}`, reservoirPath(name, "/plan"), { format });
}
