// Choosing which meters make up a zone's demand, and saying what each measures.

import { get, zonePath } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { field, select } from "../parts/controls.js";
import { ask, openDialog } from "../parts/dialog.js";
import { failure } from "../parts/states.js";
import { KINDS, STAMPS, unitSelect } from "./inputs.js";
import { saveZone } from "./questions.js";

const SHOWN = 30;
const SIDES = { 0: "Not used", 1: "Inflow", "-1": "Outflow" };

/** The service gives a meter without dates as its coefficient alone. */
const termOf = (share) => (typeof share === "number" ? { coefficient: share } : share);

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

/** A form's parts. `shares` are the terms to begin with. `leading` are a file's new meters. */
export function meterForm(zone, meters, shares, leading = []) {
  const chosen = new Map(Object.entries(shares).map(([id, share]) => [id, termOf(share)]));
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
    const term = chosen.get(meter.id) ?? { coefficient: 0 };
    const share = term.coefficient;
    const { kind, unit, stamp } = {
      ...meter,
      unit: meter.unit ?? zone.unit,
      ...edits.get(meter.id),
    };
    const isTank = kind === "level";
    const use = isTank ? areaInput(share, edits.has(meter.id)) : sideSelect(share);
    const measures = {
      Kind: select("", Object.entries(KINDS), kind),
      Unit: unitSelect("", kind, unit),
      Stamp: select("", Object.entries(STAMPS), stamp),
    };
    const dates = {
      From: h("input", { type: "date", value: term.from }),
      Until: h("input", { type: "date", value: term.until }),
    };
    const controls = { [isTank ? "Area" : "Use"]: use, ...measures, ...dates };
    for (const [label, control] of Object.entries(controls)) {
      Object.assign(control, { ariaLabel: `${label} of ${meter.id}`, id: `${label}-${meter.id}` });
      control.disabled = control !== use && !share && !isTank;
    }
    const onchange = ({ target }) => {
      const { Kind, Unit, Stamp } = measures;
      const [from, until] = [dates.From.value || null, dates.Until.value || null];
      let coefficient = isTank ? -use.value : Number(use.value);
      // A tank's area is no side, nor a side an area.
      if (isTank !== (Kind.value === "level")) coefficient = isTank ? 1 : 0;
      chosen.set(meter.id, { coefficient, from, until });
      if (Object.values(measures).includes(target))
        edits.set(meter.id, { kind: Kind.value, unit: Unit.value, stamp: Stamp.value });
      if (target.tagName !== "SELECT") return; // redrawing would interrupt the typing
      node.replaceWith(row(meter));
      document.getElementById(target.id).focus();
    };
    const details = h(
      ".dates",
      field("In service from", dates.From),
      field("Out of service from", dates.Until),
      ["flow", "volume"].includes(kind) && field("A time marks the", measures.Stamp),
    );
    const name = h("span", meter.id);
    const node = h("li", { onchange }, name, use, measures.Kind, measures.Unit);
    if (share || isTank) node.append(details);
    return node;
  }

  async function submit() {
    const used = meters.filter((meter) => chosen.get(meter.id)?.coefficient);
    if (!used.length) throw new Error("Choose at least one meter.");
    const edited = used.filter(({ id }) => edits.has(id));
    const json = await get(zonePath(zone.id));
    json.meters = Object.fromEntries(used.map(({ id }) => [id, chosen.get(id)]));
    await saveZone(
      zone.id,
      json,
      edited.map((meter) => ({ ...meter, ...edits.get(meter.id) })),
    );
    return json.meters;
  }

  draw();
  const about = h(
    "p.quiet",
    "Demand is the inflows, less the outflows and what tanks gain. Keep a replaced meter, with dates, and its history stays.",
  );
  return {
    fields: [about, search, list, rest],
    action: "Use these meters",
    submit,
  };
}

/** `saved` is called with the zone's new terms. */
export async function editMeters(name, saved) {
  const title = `Meters of ${name}`;
  try {
    const [zone, { meters }] = await Promise.all([get(zonePath(name)), get("meters")]);
    // A new zone's meter is a mere namesake until it is fed. Left in, it would hold up the others.
    const isFed = meters.some(({ id, state }) => id === name && state.first);
    const isNew = Object.keys(zone.meters).join() === name && !isFed;
    const { submit, ...parts } = meterForm(zone, meters, isNew ? {} : zone.meters);
    ask(title, { ...parts, submit: () => submit().then(saved) });
  } catch (error) {
    openDialog(title, failure(error.message));
  }
}
