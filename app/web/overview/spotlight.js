// The worst zones with alerts, each with its last day's flow, for a screen that nobody touches.

import { standing } from "../alerts/kinds.js";
import { alertBanner } from "../alerts/views.js";
import { flowFigure, flowLegend } from "../charts/flow.js";
import { chart } from "../charts/plot.js";
import { zoneLink } from "../lib/address.js";
import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { whenNew } from "../lib/news.js";
import { unitName } from "../lib/numbers.js";
import { HOUR, now } from "../lib/time.js";
import { icon } from "../parts/icons.js";
import { loadAlerts, loadFlow } from "../zone/data.js";
import { mutedChip } from "./status.js";

const MOST = 2;
const MOST_NOTES = 2;
const ALERTING = ["alert", "acknowledged", "muted_alert"];

export function spotlight() {
  const node = h(".spotlight");
  let cards = new Map();
  return {
    node,
    async load({ states }) {
      if (!ALERTING.some((state) => states[state])) return [];
      const { zones } = await get("overview", { state: ALERTING, order: "worst", limit: MOST });
      return Promise.all(
        zones.map(async (zone) => {
          const card = cards.get(zone.id) ?? zoneCard(zone.id);
          const [alerts, flow] = await Promise.all([loadAlerts(zone), card.load(zone)]);
          return { card, zone, alerts, flow };
        }),
      );
    },
    show(loaded) {
      const wanted = loaded.map(({ card }) => card);
      for (const card of cards.values()) if (!wanted.includes(card)) card.dispose();
      if (
        wanted.length !== cards.size ||
        wanted.some((card, at) => card.node !== node.children[at])
      ) {
        node.replaceChildren(...wanted.map((card) => card.node));
      }
      cards = new Map(loaded.map(({ zone, card }) => [zone.id, card]));
      for (const data of loaded) data.card.show(data);
    },
  };
}

function zoneCard(name) {
  const [mark, banner, key] = [h("div"), h("div"), h(".key")];
  const plot = chart(`The last day's flow in ${name}, against the forecast`);
  const title = h("h2", h("a", { href: zoneLink(name) }, name, icon("forward")));
  return {
    node: h(
      "section.card",
      { "aria-label": name },
      h("header", title, mark),
      banner,
      plot.node,
      key,
    ),
    load: whenNew(loadFlow),
    dispose: plot.dispose,
    show({ zone, alerts, flow }) {
      const [worst] = standing(alerts);
      fill(mark, mutedChip(zone));
      fill(banner, worst && alertBanner(zone, worst, MOST_NOTES));
      const range = [now() - 20 * HOUR, now() + 6 * HOUR];
      fill(key, h("span.quiet", `Flow in ${unitName(zone.unit)}`), flowLegend(flow, range));
      plot.draw((width) => flowFigure(flow, alerts, range, width));
    },
  };
}
