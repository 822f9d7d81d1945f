// All zones, worst first.

import { fill, h } from "../lib/dom.js";
import { count, fixed } from "../lib/numbers.js";
import { isAdmin } from "../lib/session.js";
import { button } from "../parts/controls.js";
import { notice } from "../parts/states.js";
import { addZone } from "../setup/zone-form.js";
import { zoneSpreadsheet } from "../setup/zone-table.js";
import { welcome } from "../setup/welcome.js";
import { loadMissed, missedCard } from "./missed.js";
import { spotlight } from "./spotlight.js";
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
    load: (counts) => Promise.all([counts, table.load(), worst.load(counts), loadMissed(counts)]),
    show([counts, listed, alerting, missed]) {
      const content = counts.zones ? board : (greeting ??= welcome());
      if (!content.isConnected) node.replaceChildren(content);
      fill(
        heading,
        headline(counts),
        isAdmin() &&
          h(
            ".actions",
            button("Spreadsheet", zoneSpreadsheet, { id: "zone-spreadsheet" }),
            button("Add a zone", addZone, { id: "add-zone", symbol: "plus" }),
          ),
      );
      fill(warning, stalledNotice(counts));
      worst.show(alerting);
      fill(ended, missedCard(missed));
      table.show(listed, counts);
    },
  };
}

function headline(counts) {
  const { zones, states, muted, unchecked } = counts;
  const parts = Object.entries({ normal: states.normal, muted, "not checked": unchecked })
    .filter(([, total]) => total)
    .map(([label, total]) => `${fixed(total)} ${label}`);
  const line = [count(zones, "zone"), ...parts].join(" · ");
  return h("div", h("h1", mainFact(counts)), h("p.quiet", line));
}

function mainFact({ zones, states, unseen, unchecked, no_scheduler }) {
  const [alerting, checked] = [states.alert + states.acknowledged, zones - unchecked];
  if (alerting && no_scheduler < zones) return `${count(alerting, "zone")} with an alert`;
  if (!checked) return "No zone is being checked";
  if (unseen) return `${count(unseen, "zone")} with an alert that ended unseen`;
  if (states.muted_alert) return `${count(states.muted_alert, "muted zone")} with an alert`;
  return unchecked ? `No alerts in the ${count(checked, "checked zone")}` : "No alerts";
}

function stalledNotice({ zones, no_scheduler: stalled }) {
  if (!stalled) return null;
  const where = stalled < zones ? ` in ${count(stalled, "zone")}` : "";
  const title = `A burst${where} would go unseen, and the figures are old`;
  const text =
    "No scheduler has checked them in the last minutes. One process must run with DIURNAL_SCHEDULER=true; if one does, see its log.";
  return notice({ tone: "danger", symbol: "offline", title, text });
}
