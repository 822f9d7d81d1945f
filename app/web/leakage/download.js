// Saving the league table, a zone's weeks, or volumes as a file.

import { saveFile, zonePath } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { field, select } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";

const VOLUMES = [
  ["month", "Volumes by month, last year"],
  ["week", "Volumes by week, last quarter"],
  ["day", "Volumes by day, last month"],
];
const FORMATS = [
  ["xlsx", "Excel"],
  ["csv", "CSV"],
];

/** Of one `zone`, or else of a `group` or of all zones. */
export function downloadLeakage({ zone, group, date }) {
  const table = ["leakage", zone ? "Night flow by week" : "League table"];

  async function submit({ what, format }) {
    const leakage = zone ? [zonePath(zone, "/leakage"), {}] : ["leakage", { group, date }];
    const volumes = ["volumes", { zone, group, step: what, end: date }];
    const [path, query] = what === "leakage" ? leakage : volumes;
    const name = [zone || group, what === "leakage" ? what : `volumes-by-${what}`, date];
    await saveFile(`${name.filter(Boolean).join("-")}.${format}`, path, { ...query, format });
  }

  ask("Download", {
    fields: h(
      ".pair",
      field("What", select("what", [table, ...VOLUMES])),
      field("Format", select("format", FORMATS)),
    ),
    action: "Download",
    submit,
  });
}
