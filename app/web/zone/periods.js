// Choosing a period: to look at, or to leave out of learning.

import { call, zonePath } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { mayOperate } from "../lib/session.js";
import {
  DAY,
  duration,
  fromLocalTime,
  iso,
  localTime,
  moment,
  plainDate,
  SLOT,
} from "../lib/time.js";
import { button, field, select } from "../parts/controls.js";
import { ask, form, openDialog } from "../parts/dialog.js";

const CAUSES = {
  "": "The readings are right",
  no_water: "No water flowed",
  meter_fault: "The meter was wrong",
};

const input = (type, name, value) => h("input", { type, name, value, required: true });

/** Fields for a first and a last day, set to those that the range touches. */
export const dateFields = ([from, to], timezone) =>
  h(
    ".pair",
    field("First day", input("date", "first", plainDate(from, timezone))),
    field("Last day", input("date", "last", plainDate(Math.max(from, to - 1), timezone))),
  );

/** The range from the midnight that begins the first day to the one that ends the last. */
export function wholeDays({ first, last }, timezone) {
  if (last < first) throw new Error("The last day is before the first.");
  return [Date.parse(first), Date.parse(last) + DAY].map((local) => fromLocalTime(local, timezone));
}

export function chooseDates(range, timezone, onchoose) {
  const submit = (dates) => {
    onchoose(wholeDays(dates, timezone));
    dialog.close();
  };
  const fields = dateFields(range, timezone);
  const dialog = openDialog("Go to dates", form({ fields, action: "Show", submit }));
}

export function exclude(zone, range) {
  const instants = range.map((time) => Math.round(time / SLOT) * SLOT);
  const shown = instants.map((time) => iso(localTime(time, zone.timezone)).slice(0, 16));
  // A time that was not edited keeps its instant, even in the hour that repeats in autumn.
  const sent = (text, side) => (text === shown[side] ? iso(instants[side]) : text);
  ask("Exclude a period from learning", {
    fields: [
      h("p", "For a burst, a flushing, a shutdown or a meter's fault."),
      h(
        ".pair",
        field("From", input("datetime-local", "start", shown[0])),
        field("Until", input("datetime-local", "end", shown[1])),
      ),
      field(
        "What happened",
        select("cause", Object.entries(CAUSES)),
        "Volumes keep right readings, count no water as zero, and estimate for a wrong meter.",
      ),
      field("Reason", h("input", { name: "reason", maxlength: 2000 })),
    ],
    action: "Exclude",
    submit: ({ start, end, reason, cause }) =>
      call("POST", zonePath(zone.id, "/exclusions"), {
        json: { start: sent(start, 0), end: sent(end, 1), reason, cause: cause || null },
      }),
  });
}

export function exclusionLine(zone, { id, start, end, reason, cause }) {
  const length = duration(Date.parse(end) - Date.parse(start));
  const period = `${moment(start, zone.timezone)}, for ${length}`;
  const takeBack = () =>
    ask("Take back this exclusion?", {
      fields: h("p", `${period}. The forecast will learn from it again.`),
      action: "Take back",
      submit: () => call("DELETE", zonePath(zone.id, `/exclusions/${id}`)),
    });
  return h(
    "li",
    h(
      ".words",
      h("strong", cause ? CAUSES[cause] : "Excluded"),
      h("span.quiet", ` · ${period}`),
      reason && h("p", reason),
    ),
    mayOperate() && button("Take back", takeBack, { id: `take-back-${id}`, look: "bare" }),
  );
}
