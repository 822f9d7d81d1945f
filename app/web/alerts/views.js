// An alert as a banner while it stands, and as a line in a list.

import { h } from "../lib/dom.js";
import { when } from "../lib/time.js";
import { isMuted } from "../overview/status.js";
import { notice } from "../parts/states.js";
import { alertButtons } from "./actions.js";
import { extent, kindOf, period, presentSize } from "./kinds.js";

/** What operators have done: the acknowledgement, and the last of the notes. */
function remarks({ acknowledged, accepted, burst, notes }, timezone, most = Infinity) {
  const done = [
    acknowledged && `Acknowledged ${when(acknowledged, timezone)}${burst ? " as a burst" : ""}`,
    accepted && "Accepted as normal",
    notes.length > most && `The last ${most} of ${notes.length} notes`,
  ].filter(Boolean);
  const note = ({ time, key, text }) =>
    h(
      "li",
      h("span.quiet", [when(time, timezone), key].filter(Boolean).join(", ")),
      " ",
      h("q", text),
    );
  return [
    done.length > 0 && h("p.remark", done.join(" · ")),
    notes.length > 0 && h("ol.notes", notes.slice(-most).map(note)),
  ];
}

export const toneOf = (zone, alert) =>
  isMuted(zone) ? "calm" : alert.acknowledged ? "warning" : "danger";

export function alertBanner(zone, alert, mostNotes) {
  const { label, advice } = kindOf(alert);
  const [present, whole] = [presentSize(alert, zone.unit), extent(alert, zone.unit)];
  return notice({
    tone: toneOf(zone, alert),
    symbol: alert.acknowledged ? "seen" : "alert",
    title: `${label}: ${present ?? whole}`,
    text: [
      present && h("p", whole),
      h("p", `${period(alert, zone.timezone)}. ${advice}`),
      alert.doubt && h("p", alert.doubt),
      remarks(alert, zone.timezone, mostNotes),
    ],
    actions: alertButtons(zone, alert),
  });
}

/** `lead` stands before its name, in a list of several zones' alerts. */
export function alertLine(zone, alert, actions, lead) {
  const present = presentSize(alert, zone.unit);
  return h(
    "li",
    h(
      ".words",
      lead,
      h("strong", kindOf(alert).label),
      h("span.quiet", ` · ${period(alert, zone.timezone)}`),
      present && h("p", present),
      h("p", extent(alert, zone.unit)),
      remarks(alert, zone.timezone),
    ),
    actions && h(".actions", actions),
  );
}
