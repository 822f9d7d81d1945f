// Choosing which meters make up a zone's demand, and saying what each measures.

import { call, get, zonePath } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { select } from "../parts/controls.js";
import { ask, openDialog } from "../parts/dialog.js";
import { failure } from "../parts/states.js";
import { unitSelect } from "./inputs.js";

const SHOWN = 30;
const SIDES = { 0: "Not used", 1: "Inflow", "-1": "Outflow" };
const KINDS = [
  ["flow", "Flow"],
  ["volume", "Volume per reading"],
  ["totalizer", "Running total"],
  ["level", "Tank level"],
];

const sideSelect = (share) =>
  select("", Object.entries({ [share]: `Times ${share}`, ...SIDES }), String(share));

/** A tank's coefficient is minus its area. Without an area, it is not used. */
const areaInput = (share, required) =>
  h("input", {
    type: "number",
    min: 0,
    step: "any",
    placeholder: "Area, m²",
    value: -share || null,
    required,
  });

/** A form's parts. `shares` are the coefficients to begin with. `leading` are a file's new meters. */
export function meterForm(zone, meters, shares, leading = []) {
  const chosen = new Map(Object.entries(shares));
  const first = new Set([...chosen.keys(), ...leading]);
  const ordered = meters.toSorted((one, other) => first.has(other.id) - first.has(one.id));
  const edits = new Map();
  const [list, rest] = [h("ul.meters"), h("small")];
  const search = h("input", {
    type: "search",
    placeholder: "Find a meter",
    "aria-label": "Find a meter",
    oninput: draw,
  });

  function draw() {
    const found = ordered.filter((meter) =>
      meter.id.toLowerCase().includes(search.value.toLowerCase()),
    );
    const most = leading.length && !search.value ? Math.min(first.size, SHOWN) : SHOWN;
    list.replaceChildren(...found.slice(0, most).map(row));
    fill(rest, found.length > most && `And ${found.length - most} more: search for them.`);
  }

  function row(meter) {
    const share = chosen.get(meter.id) ?? 0;
    const { kind, unit } = edits.get(meter.id) ?? {
      kind: meter.kind,
      unit: meter.unit ?? zone.unit,
    };
    const isTank = kind === "level";
    const use = isTank ? areaInput(share, edits.has(meter.id)) : sideSelect(share);
    const controls = {
      [isTank ? "Area" : "Use"]: use,
      Kind: select("", KINDS, kind),
      Unit: unitSelect("", kind, unit),
    };
    for (const [label, control] of Object.entries(controls)) {
      Object.assign(control, { ariaLabel: `${label} of ${meter.id}`, id: `${label}-${meter.id}` });
      control.disabled = control !== use && !share && !isTank;
    }
    const onchange = ({ target }) => {
      if (target === use && isTank) return chosen.set(meter.id, -use.value);
      if (target === use) chosen.set(meter.id, Number(use.value));
      else edits.set(meter.id, { kind: controls.Kind.value, unit: controls.Unit.value });
      // A tank's area is no side, nor a side an area.
      if (isTank !== (controls.Kind.value === "level")) chosen.set(meter.id, isTank ? 1 : 0);
      node.replaceWith(row(meter));
      document.getElementById(target.id).focus();
    };
    const node = h("li", { onchange }, h("span", meter.id), Object.values(controls));
    return node;
  }

  async function submit() {
    const used = meters.filter((meter) => chosen.get(meter.id));
    if (!used.length) throw new Error("Choose at least one meter.");
    for (const meter of used.filter(({ id }) => edits.has(id))) {
      await call("PUT", `meters/${encodeURIComponent(meter.id)}`, {
        json: { ...meter, ...edits.get(meter.id) },
      });
    }
    const json = await get(zonePath(zone.id));
    json.meters = Object.fromEntries(used.map(({ id }) => [id, chosen.get(id)]));
    await call("PUT", zonePath(zone.id), { json });
  }

  draw();
  const about = h("p.quiet", "Demand is the inflows, less the outflows and what tanks gain.");
  return {
    fields: [about, search, list, rest],
    action: "Use these meters",
    submit,
  };
}

export async function editMeters(zone) {
  const title = `Meters of ${zone.id}`;
  try {
    ask(title, meterForm(zone, (await get("meters")).meters, zone.meters));
  } catch (error) {
    openDialog(title, failure(error.message));
  }
}
