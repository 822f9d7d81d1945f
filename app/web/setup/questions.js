// What the user is asked before a change that could cost history or rescale readings.

import { call, zonePath } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { button } from "../parts/controls.js";
import { form, openDialog } from "../parts/dialog.js";
import { notice } from "../parts/states.js";

/** Ask over the open form, and give the answers. Going back fails that form's submission. */
export const question = (title, fields, action) =>
  new Promise((resolve, reject) => {
    const others = button("Go back", () => dialog.close());
    const submit = (answers) => (resolve(answers), dialog.close());
    const dialog = openDialog(title, form({ fields, action, others, submit }));
    dialog.addEventListener("close", () => reject(new Error("Nothing has been saved yet.")));
  });

export const warning = (text) => notice({ tone: "warning", symbol: "alert", text });

/** A warning for each of these meters that feeds another zone too. */
const sharedMeters = (zone, meters) =>
  meters.flatMap(({ id, state }) => {
    const others = state.zones.filter((other) => other !== zone).join(", ");
    return others ? [`${id} also feeds ${others}, whose demand would change with it.`] : [];
  });

/** Store a zone's settings and its changed meters, once the user has seen every warning. */
export async function saveZone(zone, json, meters, query) {
  const preview = await call("PUT", zonePath(zone), { json, query: { ...query, dry_run: true } });
  const warnings = [...preview.warnings, ...sharedMeters(zone, meters)];
  if (warnings.length)
    await question("Save this change?", h(".stack.tight", warnings.map(warning)), "Save anyway");
  for (const meter of meters)
    await call("PUT", `meters/${encodeURIComponent(meter.id)}`, { json: meter });
  await call("PUT", zonePath(zone), { json, query });
}
