// A zone's repairs: recording one, and what each saved.

import { call, zonePath } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { amount, number, volume } from "../lib/numbers.js";
import { mayOperate } from "../lib/session.js";
import { day, now, plainDate } from "../lib/time.js";
import { button, field } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";
import { card, empty } from "../parts/states.js";

export function repairsCard() {
  const list = h("div");
  const about = "The week of nights before each, less the week after";
  return {
    node: card("Repairs", about, null, list),
    show({ summary, repairs }) {
      const lines = repairs.map((repair) => line(summary.id, repair));
      fill(list, lines.length ? h("ul.lines", lines) : empty("No repair has been recorded."));
    },
  };
}

export function recordRepair({ id, timezone }) {
  const today = plainDate(now(), timezone);
  const date = h("input", { type: "date", name: "date", value: today, max: today, required: true });
  ask(`Record a repair in ${id}`, {
    fields: [
      field("Date", date, "The day on which the leak was stopped."),
      field("Note", h("textarea", { name: "note", rows: 3, maxlength: 2000 })),
    ],
    action: "Record",
    submit: (json) => call("POST", zonePath(id, "/repairs"), { json }),
  });
}

function line(zone, repair) {
  const remove = () =>
    ask(`Delete the repair of ${day(repair.date)}?`, {
      fields: h("p", "Its note goes with it. No reading changes."),
      action: "Delete",
      look: "primary.risky",
      submit: () => call("DELETE", zonePath(zone, `/repairs/${repair.id}`)),
    });
  return h(
    "li",
    h(
      ".words",
      h("strong", day(repair.date)),
      h("p", saving(repair)),
      repair.note && h("p.remark", repair.note),
    ),
    mayOperate() && button("Delete", remove, { id: `delete-${repair.id}` }),
  );
}

function saving({ before, after, saved, saved_m3_per_day, saved_cost_per_day, unit }) {
  if (saved === null) return "Its saving shows once three nights on each side are measured.";
  const nights = `The night flow went from ${number(before)} to ${amount(after, unit)}.`;
  if (saved <= 0) return `It saved nothing. ${nights}`;
  const worth = saved_cost_per_day === null ? "" : `, worth ${number(saved_cost_per_day)}`;
  return `It saved ${volume(saved_m3_per_day, unit)} a day${worth}. ${nights}`;
}
