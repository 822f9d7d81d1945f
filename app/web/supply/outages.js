// The dated periods in which a mode, or a whole works, is not available.

import { call, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { amount } from "../lib/numbers.js";
import { iso, localTime } from "../lib/time.js";
import { field, select } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";
import { reservoirPath } from "./data.js";
import { rowList } from "./fields.js";

const HAS_OFFSET = /(Z|[+-]\d\d:\d\d)$/;

export async function editOutages(name) {
  const [reservoir, { zones }] = await Promise.all([get(reservoirPath(name)), get("zones")]);
  const timezone =
    reservoir.timezone ?? zones.find(({ id }) => id === reservoir.zones[0])?.timezone;
  const parts = reservoir.modes ?? [reservoir.range];
  const labels = parts.map(({ flow, pumps }, place) => [
    String(place),
    pumps?.join(" and ") ?? (flow ? amount(flow, reservoir.unit) : "The whole works"),
  ]);
  const outages = parts.flatMap(({ unavailable }, place) =>
    unavailable.filter(({ start }) => start).map((period) => ({ ...period, place: String(place) })),
  );

  function timeInput(name, time = "") {
    const local = HAS_OFFSET.test(time) ? iso(localTime(time, timezone)) : time;
    return h("input", { name, type: "datetime-local", value: local.slice(0, 16), required: true });
  }
  const rows = rowList("outage", outages, ({ place, start, end }) => [
    field("Mode", select("place", labels, place)),
    field("From", timeInput("start", start)),
    field("Until", timeInput("end", end)),
  ]);

  ask(`Outages of ${name}`, {
    fields: [h("p.quiet", `Plans leave a mode out at these times, in ${timezone}.`), rows.node],
    action: "Save",
    async submit() {
      for (const part of parts) part.unavailable = part.unavailable.filter(({ start }) => !start);
      for (const [, { place, start, end }] of rows.read())
        parts[place].unavailable.push({ start, end });
      await call("PUT", reservoirPath(name), { json: reservoir });
    },
  });
}
