// What an operator can do about alerts.

import { call, zonePath } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { mayOperate } from "../lib/session.js";
import { age, DAY, HOUR, iso, now, when } from "../lib/time.js";
import { button, checkbox, field, select } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";
import { kindOf, period } from "./kinds.js";

const MUTES = [
  ["2", "2 hours"],
  ["8", "8 hours"],
  ["24", "1 day"],
  ["168", "1 week"],
];

export function alertButtons(zone, alert) {
  if (!mayOperate() || alert.withdrawn) return null;
  const urgent = !alert.acknowledged && !alert.ended;
  // Without readings, a flow does not become a level shift, and must not stand for ever.
  const overdue = alert.kind.endsWith("_flow") && age(alert.began) > DAY;
  return [
    (kindOf(alert).lasting || overdue) &&
      !alert.ended &&
      button("Accept new level", () => accept(zone, alert), { id: `accept-${alert.id}` }),
    button(alert.acknowledged ? "Add a note" : "Acknowledge", () => acknowledge(zone, alert), {
      id: `acknowledge-${alert.id}`,
      look: urgent ? "primary" : "plain",
    }),
  ];
}

function acknowledge(zone, alert) {
  const couldBurst = alert.size > 0 || alert.burst;
  ask(`${kindOf(alert).label} in ${zone.id}`, {
    fields: [
      h("p.quiet", period(alert, zone.timezone)),
      field("Note", h("textarea", { name: "note", rows: 3, maxlength: 2000 })),
      couldBurst && checkbox("This is a burst: leave it out of learning", "burst", alert.burst),
    ],
    action: alert.acknowledged ? "Save" : "Acknowledge",
    submit: ({ note, burst }) =>
      call("POST", zonePath(zone.id, `/alerts/${alert.id}/acknowledge`), {
        json: {
          note: note.trim() || null,
          // Only a change is sent: a colleague may have marked it, and a mark costs a training.
          burst: Boolean(burst) === alert.burst ? null : Boolean(burst),
        },
      }),
  });
}

function accept(zone, alert) {
  ask(`Accept the new level in ${zone.id}?`, {
    fields: h("p", "The alert ends, and the present flow counts as normal from now on."),
    action: "Accept",
    submit: () => call("POST", zonePath(zone.id, `/alerts/${alert.id}/accept`)),
  });
}

export function markSeen(zone) {
  ask(`Mark as seen in ${zone.id}?`, {
    fields: h(
      "p",
      "Its alerts that have ended leave the overview. They stay in the list of alerts.",
    ),
    action: "Mark as seen",
    submit: () => call("POST", zonePath(zone.id, "/alerts/acknowledge")),
  });
}

export function mute(zone) {
  ask(`Mute ${zone.id}`, {
    fields: [
      h(
        "p",
        "For planned work, such as flushing. Alerts still show here, but are sent only if they outlast the mute.",
      ),
      field("For", select("hours", MUTES)),
    ],
    action: "Mute",
    submit: ({ hours }) => muteUntil(zone, now() + hours * HOUR),
  });
}

/** `zone` is a summary, which says until when it is muted. */
export function extendMute(zone) {
  const end = Date.parse(zone.muted_until);
  ask(`Extend the mute of ${zone.id}`, {
    fields: [
      h("p", `It lasts until ${when(end, zone.timezone)}. What it holds back stays unsent.`),
      field("By", select("hours", MUTES)),
    ],
    action: "Extend",
    submit: ({ hours }) => muteUntil(zone, Math.max(end, now()) + hours * HOUR),
  });
}

const muteUntil = (zone, time) =>
  call("PUT", zonePath(zone.id, "/mute"), { json: { until: iso(time) } });

export function unmute(zone) {
  ask(`Unmute ${zone.id}?`, {
    fields: h("p", "Its alerts are sent again, beginning with any that the mute has held."),
    action: "Unmute",
    submit: () => call("DELETE", zonePath(zone.id, "/mute")),
  });
}
