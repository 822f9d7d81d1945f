// Saying what a meter measures, and deleting it or its readings.

import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { unitName } from "../lib/numbers.js";
import { DAY, iso, plainDate } from "../lib/time.js";
import { button, checkbox, field, select } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";
import { notice } from "../parts/states.js";
import { KINDS, STAMPS, timezoneInput, unitSelect } from "../setup/inputs.js";

const pathOf = (meter) => `meters/${encodeURIComponent(meter.id)}`;
const differ = (meter, edits) => Object.keys(edits).some((name) => edits[name] !== meter[name]);

/** Only a real change is sent, since a meter that nobody has described follows its zone. */
export async function saveMeter(meter, edits) {
  if (differ(meter, edits)) await call("PUT", pathOf(meter), { json: { ...meter, ...edits } });
}

/** The fields for a meter's kind, unit and stamp, and `edits`, which gives their values. */
export function measureFields(meter, { fixedUnit } = {}) {
  const kind = select("", Object.entries(KINDS), meter.kind);
  const stamp = select("", Object.entries(STAMPS), meter.stamp);
  let unit = fixedUnit
    ? select("", [[meter.unit, unitName(meter.unit)]])
    : unitSelect("", meter.kind, meter.unit);
  kind.onchange = () => {
    if (!fixedUnit) unit.replaceWith((unit = unitSelect("", kind.value, unit.value)));
  };
  return {
    node: h(
      ".measures",
      field("Kind", kind),
      field("Unit", unit),
      field("A time marks an interval's", stamp),
    ),
    edits: () => ({ kind: kind.value, unit: unit.value, stamp: stamp.value }),
  };
}

export function editMeter(meter) {
  const { last, zones } = meter.state;
  const measures = measureFields(meter);
  const timezone = timezoneInput(meter.timezone);
  timezone[0].required = Boolean(meter.timezone);
  const consent = checkbox("Change it for all of them", "agreed");
  const shared = notice({
    tone: "warning",
    symbol: "alert",
    title: `This changes the demand of ${new Intl.ListFormat("en").format(zones)}`,
    text: consent,
  });
  const showShared = () => {
    consent.control.required = zones.length > 1 && differ(meter, measures.edits());
    shared.hidden = !consent.control.required;
  };
  measures.node.onchange = showShared;
  showShared();

  const instead = (open) => () => (dialog.close(), open(meter));
  const risky = (label, open) => button(label, instead(open), { look: "bare.risky" });
  const dialog = ask(`Meter ${meter.id}`, {
    fields: [
      measures.node,
      last && h("small", "Its stored readings keep their numbers, and are read the new way."),
      shared,
      field(
        "Time zone",
        timezone,
        "For times that come without an offset. To move stored ones, undo their import and load it again.",
      ),
    ],
    action: "Save",
    others: [
      last && risky("Delete readings", deleteReadings),
      !zones.length && risky("Delete meter", deleteMeter),
    ],
    submit: (values) =>
      saveMeter(meter, { ...measures.edits(), timezone: values.timezone.trim() || null }),
  });
}

function deleteReadings({ id, timezone, state }) {
  const [min, max] = [state.first, state.last].map((time) => plainDate(time, timezone ?? "UTC"));
  const dayInput = (name) => h("input", { type: "date", name, min, max, required: true });
  const midnight = (time) => `${iso(time).slice(0, 10)}T00:00${timezone ? "" : "Z"}`;
  ask(`Delete readings of ${id}`, {
    fields: [
      h(".pair", field("First day", dayInput("first")), field("Last day", dayInput("last"))),
      h(
        "small",
        `Whole days, in ${timezone ?? "UTC"}. It can be undone for 30 days, under Imports.`,
      ),
    ],
    action: "Delete",
    look: "primary.risky",
    async submit({ first, last }) {
      if (last < first) throw new Error("The last day is before the first.");
      const query = { meter: id, start: midnight(first), end: midnight(Date.parse(last) + DAY) };
      const { deleted } = await call("DELETE", "readings", { query });
      if (!deleted) throw new Error("It has no readings on those days.");
    },
  });
}

function deleteMeter(meter) {
  ask(`Delete ${meter.id}?`, {
    fields: h("p", "It goes with all its readings. If it has any, you can undo that for 30 days."),
    action: "Delete",
    look: "primary.risky",
    submit: () => call("DELETE", pathOf(meter)),
  });
}
