// Saving a forecast or the measured flow as a file: of one zone, or of a group.

import { saveFile, zonePath } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { iso } from "../lib/time.js";
import { field, select } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";
import { unitSelect } from "../setup/inputs.js";
import { dateFields, wholeDays } from "./periods.js";

const STEPS = [
  ["5", "5 minutes"],
  ["15", "15 minutes"],
  ["60", "1 hour"],
  ["day", "1 day"],
];
const FORMATS = [
  ["xlsx", "Excel"],
  ["csv", "CSV"],
  ["json", "JSON"],
  ["epanet", "EPANET pattern"],
];

const options = (unit) =>
  h(
    ".pair.thirds",
    field("Step", select("step", STEPS)),
    field("Unit", unitSelect("unit", "flow", unit)),
    field("Format", select("format", FORMATS)),
  );
const fileName = (name, format) => `${name}.${format === "epanet" ? "inp" : format}`;

/** The measured days are at first those of the chart's `range`. */
export function download({ zone, flow }, range) {
  const forecast = flow.forecast.length ? [["forecast", "Forecast"]] : [];
  const what = select("what", [...forecast, ["demand", "Measured flow"]]);
  const end = flow.measured.at(-1)?.time ?? Infinity;
  const dates = dateFields(
    range.map((time) => Math.min(time, end)),
    zone.timezone,
  );
  what.onchange = () => (dates.hidden = what.value === "forecast");
  what.onchange();

  function submit({ what, first, last, ...query }) {
    if (what === "forecast") {
      Object.assign(query, { start: flow.historic && "latest", whole_days: true });
    } else [query.start, query.end] = wholeDays({ first, last }, zone.timezone).map(iso);
    const name = fileName(`${zone.id}-${what}`, query.format);
    return saveFile(name, zonePath(zone.id, `/${what}/export`), query);
  }

  ask("Download", {
    fields: [field("What", what), dates, options(zone.unit)],
    action: "Download",
    submit,
  });
}

/** `total` is the query that the group's page was loaded with. EPANET gets a pattern a zone. */
export function downloadGroup(total, unit) {
  const { group, start } = total;
  function submit({ format, ...query }) {
    const name = fileName(`${group}-forecast`, format);
    return format === "epanet"
      ? saveFile(name, "forecast/patterns", { group, start, ...query })
      : saveFile(name, "forecast/total", { ...total, format, ...query });
  }
  const about = h("p", "A table holds the total. An EPANET file holds a pattern for each zone.");
  ask("Download", { fields: [about, options(unit)], action: "Download", submit });
}
