// Alerts that ended before anyone saw them. They stay until someone has.

import { markSeen } from "../alerts/actions.js";
import { kindOf } from "../alerts/kinds.js";
import { pageLink, zoneLink } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/numbers.js";
import { mayOperate } from "../lib/session.js";
import { when } from "../lib/time.js";
import { button } from "../parts/controls.js";
import { card } from "../parts/states.js";
import { isMuted, missed, mutedChip } from "./status.js";

const MOST = 3; // or they would push the zones off a wall

export function missedCard(zones) {
  const ended = (zone) => Date.parse(missed(zone)[0].ended);
  const found = zones
    .filter((zone) => missed(zone).length)
    .sort((one, other) => isMuted(one) - isMuted(other) || ended(other) - ended(one));
  if (!found.length) return null;
  const rest = found.length - MOST;
  const all = rest > 0 ? `${count(rest, "more zone")}, and all alerts` : "All alerts";
  const link = h("a", { href: pageLink("alerts") }, all);
  return card("Ended unseen", null, link, h("ul.lines", found.slice(0, MOST).map(line)));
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
