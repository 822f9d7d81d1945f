// Alerts that ended before anyone saw them. They stay until someone has.

import { markSeen } from "../alerts/actions.js";
import { kindOf } from "../alerts/kinds.js";
import { pageLink, zoneLink } from "../lib/address.js";
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/numbers.js";
import { mayOperate } from "../lib/session.js";
import { when } from "../lib/time.js";
import { button } from "../parts/controls.js";
import { card } from "../parts/states.js";
import { missed, mutedChip } from "./status.js";

const MOST = 3; // or they would push the zones off a wall

export const loadMissed = ({ unseen }) =>
  unseen ? get("overview", { unseen: true, order: "worst", limit: MOST }) : { zones: [] };

export function missedCard({ zones, total }) {
  const found = zones.filter((zone) => missed(zone).length);
  if (!found.length) return null;
  const rest = total - MOST;
  const all = rest > 0 ? `${count(rest, "more zone")}, and all alerts` : "All alerts";
  const link = h("a", { href: pageLink("alerts") }, all);
  return card("Ended unseen", null, link, h("ul.lines", found.map(line)));
}

function line(zone) {
  const [newest, ...earlier] = missed(zone);
  const [raised, ended] = [newest.raised, newest.ended].map((time) => when(time, zone.timezone));
  return h(
    "li",
    h(
      ".words",
      h("a", { href: zoneLink(zone.id) }, h("strong", zone.id)),
      ` · ${kindOf(newest).label} from ${raised} to ${ended}`,
      earlier.length > 0 && h("span.quiet", ` and ${earlier.length} earlier`),
    ),
    mutedChip(zone),
    mayOperate() && button("Mark as seen", () => markSeen(zone), { id: `seen-${zone.id}` }),
  );
}
