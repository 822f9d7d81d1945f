// Choosing all zones or some, in a form.

import { h } from "../lib/dom.js";
import { checkbox } from "./controls.js";

/** `chosen` is a list of names, or null for all. `value()` gives the same. */
export function zonePicker(names, chosen = null) {
  const all = checkbox("All zones, and any that are added", null, !chosen);
  const offered = [...new Set([...(chosen ?? []), ...names])];
  const boxes = new Map(
    offered.map((name) => [name, checkbox(name, null, chosen?.includes(name))]),
  );
  const list = h(".zone-boxes", { role: "group", "aria-label": "Zones", hidden: !chosen }, [
    ...boxes.values(),
  ]);
  all.onchange = () => (list.hidden = all.control.checked);
  return {
    node: h(".stack.tight", all, list),
    value() {
      if (all.control.checked) return null;
      const ticked = offered.filter((name) => boxes.get(name).control.checked);
      if (!ticked.length) throw new Error("Tick a zone, or all zones.");
      return ticked;
    },
  };
}

/** Such a choice in words. */
export const zoneNames = (names) =>
  names
    ? names.slice(0, 5).join(", ") + (names.length > 5 ? ` and ${names.length - 5} more` : "")
    : "All zones";
