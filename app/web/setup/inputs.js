// Fields that several forms share.

import { unitName } from "../lib/numbers.js";
import { select, suggesting } from "../parts/controls.js";

export const KINDS = {
  flow: "Flow",
  volume: "Volume per reading",
  totalizer: "Running total",
  level: "Tank level",
};
export const STAMPS = { start: "Start", end: "End" };

const VOLUMES = ["m3", "L", "ML", "gal", "kgal", "MG", "impgal", "ft3", "CCF", "AF"];
const UNITS = {
  flow: "m3/h L/s L/min L/h m3/s m3/min m3/d ML/d gpm gph gpd MGD igpm IMGD cfs AF/d".split(" "),
  volume: VOLUMES,
  totalizer: VOLUMES,
  level: ["m", "cm", "mm", "ft", "in"],
};

/** Nothing is chosen for the user: a wrong unit would make every volume wrong. */
export function unitSelect(name, kind, chosen) {
  const options = UNITS[kind].map((unit) => [unit, unitName(unit)]);
  return Object.assign(select(name, [["", "Choose…"], ...options], chosen), { required: true });
}

export const timezoneInput = (value) =>
  suggesting("timezone", ["UTC", ...Intl.supportedValuesOf("timeZone")], { value, required: true });
