// All zones, worst first.

import { fill, h } from "../lib/dom.js";
import { count, fixed } from "../lib/numbers.js";
import { isAdmin } from "../lib/session.js";
import { button } from "../parts/controls.js";
import { addZone } from "../setup/zone-form.js";
import { zoneSpreadsheet } from "../setup/zone-table.js";
import { welcome } from "../setup/welcome.js";
import { spotlight } from "./spotlight.js";
import { statusOf, worstFirst } from "./status.js";
import { zoneTable } from "./table.js";

export function overviewPage() {
  const [heading, worst, table] = [h("header.heading"), spotlight(), zoneTable()];
  const board = h(".stack", heading, worst.node, table.node);
  const node = h("div");
  let greeting;
  return {
    node,
    title: "All zones",
    async load(summaries) {
      const zones = summaries.map((zone) => ({ ...zone, status: statusOf(zone) })).sort(worstFirst);
      return { zones, alerting: await worst.load(zones) };
    },
    show({ zones, alerting }) {
      const content = zones.length ? board : (greeting ??= welcome());
      if (!content.isConnected) node.replaceChildren(content);
      fill(
        heading,
        headline(zones),
        isAdmin() &&
          h(
            ".actions",
            button("Spreadsheet", zoneSpreadsheet, { id: "zone-spreadsheet" }),
            button("Add a zone", addZone, { id: "add-zone", symbol: "plus" }),
          ),
      );
      worst.show(alerting);
      table.show(zones);
    },
  };
}

function headline(zones) {
  const among = (test) => zones.filter(({ status }) => test(status)).length;
  const alerting = among((status) => status.alert);
  const normal = among((status) => status.tone === "good");
  const muted = among((status) => status.symbol === "muted");
  const parts = {
    normal,
    muted,
    "without current readings or a fresh model": zones.length - alerting - normal - muted,
  };
  const counts = Object.entries(parts).filter(([, total]) => total);
  return h(
    "div",
    h("h1", alerting ? `${count(alerting, "zone")} with an alert` : "No alerts"),
    h(
      "p.quiet",
      [
        count(zones.length, "zone"),
        ...counts.map(([label, total]) => `${fixed(total)} ${label}`),
      ].join(" · "),
    ),
  );
}
