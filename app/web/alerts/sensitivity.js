// Choosing a zone's sensitivity, by replaying past weeks with it.

import { call, get, zonePath } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, fixed } from "../lib/numbers.js";
import { isAdmin } from "../lib/session.js";
import { DAY, iso } from "../lib/time.js";
import { changed } from "../lib/news.js";
import { button, field, select } from "../parts/controls.js";
import { form, openDialog } from "../parts/dialog.js";
import { failure, notice } from "../parts/states.js";
import { alertLine } from "./views.js";

const PERIODS = [
  ["28", "4 weeks"],
  ["91", "3 months"],
  ["365", "1 year"],
];

/** `end` is where the zone's readings end. */
export function chooseSensitivity(zone, end) {
  const result = h("div", { role: "status" });
  const limits = { type: "number", min: 0.25, max: 4, step: "any", required: true };
  const input = h("input", { name: "sensitivity", value: zone.sensitivity, ...limits });

  async function replay({ sensitivity, days }) {
    fill(result);
    const query = { start: iso(end - days * DAY), end: iso(end), sensitivity };
    const { alerts, checked_days } = await call("GET", zonePath(zone.id, "/alerts/replay"), {
      query,
    });
    fill(
      result,
      h("h3", `${count(alerts.length, "alert")} at sensitivity ${sensitivity}`),
      coverage(Math.round(checked_days), Number(days)),
      h(
        "ul.lines",
        { tabindex: 0 },
        alerts.map((alert) => alertLine(zone, alert)),
      ),
    );
  }

  async function save() {
    if (!input.reportValidity()) return;
    try {
      const json = { ...(await get(zonePath(zone.id))), sensitivity: input.valueAsNumber };
      await call("PUT", zonePath(zone.id), { json });
      zone.sensitivity = json.sensitivity; // the dialog may be opened again before the page reloads
      fill(
        result,
        notice({ tone: "good", text: `Saved. The sensitivity is now ${json.sensitivity}.` }),
      );
      changed();
    } catch (error) {
      fill(result, failure(error.message));
    }
  }

  const fields = [
    h("p", "See which alerts a sensitivity would have raised. A replay stores and sends nothing."),
    h(
      ".pair",
      field("Sensitivity", input, "From 0.25 to 4. Higher raises more."),
      field("Over the last", select("days", PERIODS)),
    ),
    result,
  ];
  const others = isAdmin() && button("Use this sensitivity", save);
  openDialog("Sensitivity", form({ fields, action: "Replay", others, submit: replay }));
}

function coverage(checked, days) {
  if (checked >= days) return h("p.quiet", `All ${fixed(days)} days were checked.`);
  const text = `Only ${fixed(checked)} of the ${fixed(days)} days could be checked. The others lack readings, or enough days before them to learn from.`;
  return notice({ tone: "calm", text });
}
