// Saving the forecast or the cleaned demand as a file.

import { call, zonePath } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { DAY, iso, now } from "../lib/time.js";
import { field, select } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";

const DEMAND = [
  ["7", "Cleaned demand, last week"],
  ["28", "Cleaned demand, last 4 weeks"],
  ["365", "Cleaned demand, last year"],
];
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
];

export function download({ zone, flow }) {
  const forecasts = flow.forecast.length
    ? [
        ["forecast", "Forecast"],
        ["epanet", "Forecast, as an EPANET pattern"],
      ]
    : [];
  const [what, format] = [select("what", [...forecasts, ...DEMAND]), select("format", FORMATS)];
  what.onchange = () => (format.disabled = what.value === "epanet");

  async function submit({ what, step, format = "epanet" }) {
    const days = Number(what);
    const end = flow.measured.at(-1)?.time ?? now();
    const start = days ? iso(end - days * DAY) : flow.historic && "latest";
    const kind = days ? "demand" : "forecast";
    const query = { start, step, format };
    const file = await call("GET", zonePath(zone.id, `/${kind}/export`), { query, blob: true });
    const href = URL.createObjectURL(file);
    h("a", {
      href,
      download: `${zone.id}-${kind}.${format === "epanet" ? "inp" : format}`,
    }).click();
    URL.revokeObjectURL(href);
  }

  ask("Download", {
    fields: [
      field("What", what),
      h(".pair", field("Step", select("step", STEPS)), field("Format", format)),
    ],
    action: "Download",
    submit,
  });
}
