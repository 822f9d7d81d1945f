// All zones, worst first.

import { fill, h } from "../lib/dom.js";
import { count, fixed } from "../lib/numbers.js";
import { isAdmin } from "../lib/session.js";
import { button } from "../parts/controls.js";
import { notice } from "../parts/states.js";
import { addZone } from "../setup/zone-form.js";
import { zoneSpreadsheet } from "../setup/zone-table.js";
import { welcome } from "../setup/welcome.js";
import { missedCard } from "./missed.js";
import { spotlight } from "./spotlight.js";
import { isMuted, isStalled, missed, statusOf, worstFirst } from "./status.js";
import { zoneTable } from "./table.js";

export function overviewPage() {
  const [heading, worst, table] = [h("header.heading"), spotlight(), zoneTable()];
  const [warning, ended] = [h("div"), h(".missed")];
  const board = h(".stack.board", heading, warning, worst.node, ended, table.node);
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
      fill(warning, stalledNotice(zones));
      worst.show(alerting);
      fill(ended, missedCard(zones));
      table.show(zones);
    },
  };
}

function headline(zones) {
  const among = (test) => zones.filter(test).length;
  const parts = {
    normal: among((zone) => zone.status.tone === "good"),
    muted: among(isMuted),
    "not checked": among((zone) => zone.unchecked),
  };
  const counts = Object.entries(parts).filter(([, total]) => total);
  const line = [
    count(zones.length, "zone"),
    ...counts.map(([label, total]) => `${fixed(total)} ${label}`),
  ];
  return h("div", h("h1", mainFact(zones)), h("p.quiet", line.join(" · ")));
}

function mainFact(zones) {
  const among = (test) => zones.filter(test).length;
  const alerting = among((zone) => zone.status.alert && !isMuted(zone));
  const muted = among((zone) => zone.status.alert && isMuted(zone));
  const ended = among((zone) => missed(zone).length);
  const checked = among((zone) => !zone.unchecked);
  if (alerting && !zones.every(isStalled)) return `${count(alerting, "zone")} with an alert`;
  if (!checked) return "No zone is being checked";
  if (ended) return `${count(ended, "zone")} with an alert that ended unseen`;
  if (muted) return `${count(muted, "muted zone")} with an alert`;
  return checked < zones.length
    ? `No alerts in the ${count(checked, "checked zone")}`
    : "No alerts";
}

function stalledNotice(zones) {
  const stalled = zones.filter(isStalled);
  if (!stalled.length) return null;
  const where = stalled.length < zones.length ? ` in ${count(stalled.length, "zone")}` : "";
  const title = `A burst${where} would go unseen, and the figures are old`;
  const text =
    "No scheduler has checked them in the last minutes. One process must run with DIURNAL_SCHEDULER=true; if one does, see its log.";
  return notice({ tone: "danger", symbol: "offline", title, text });
}
