// What an operator can do about alerts.

import { call, zonePath } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { mayOperate } from "../lib/session.js";
import { HOUR, iso, now } from "../lib/time.js";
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
  if (!mayOperate()) return null;
  const urgent = !alert.acknowledged && !alert.ended;
  return [
    kindOf(alert).lasting &&
      !alert.ended &&
      button("Accept new level", () => accept(zone, alert), { id: `accept-${alert.id}` }),
    button(alert.acknowledged ? "Edit note" : "Acknowledge", () => acknowledge(zone, alert), {
      id: `acknowledge-${alert.id}`,
      look: urgent ? "primary" : "plain",
    }),
  ];
}

function acknowledge(zone, alert) {
  const couldBurst = alert.size > 0 || alert.burst;
  // Only changes are sent: a colleague may have written meanwhile, and a mark costs a training.
  const ifChanged = (value, before) => (value === before ? null : value);
  ask(`${kindOf(alert).label} in ${zone.id}`, {
    fields: [
      h("p.quiet", period(alert, zone.timezone)),
      field("Note", h("textarea", { name: "note", rows: 3, maxlength: 2000 }, alert.note)),
      couldBurst && checkbox("This is a burst: leave it out of learning", "burst", alert.burst),
    ],
    action: alert.acknowledged ? "Save" : "Acknowledge",
    submit: ({ note, burst }) =>
      call("POST", zonePath(zone.id, `/alerts/${alert.id}/acknowledge`), {
        json: {
          note: ifChanged(note, alert.note ?? ""),
          burst: ifChanged(Boolean(burst), alert.burst),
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
    submit: ({ hours }) =>
      call("PUT", zonePath(zone.id, "/mute"), { json: { until: iso(now() + hours * HOUR) } }),
  });
}

export function unmute(zone) {
  ask(`Unmute ${zone.id}?`, {
    fields: h("p", "Its alerts are sent again, beginning with any that stand."),
    action: "Unmute",
    submit: () => call("DELETE", zonePath(zone.id, "/mute")),
  });
}
