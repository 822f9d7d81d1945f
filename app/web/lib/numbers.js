// Numbers as an operator reads them.

export const NONE = "–";

const MOST_DECIMALS = 7;

const formats = Array.from(
  { length: MOST_DECIMALS + 1 },
  (_, digits) =>
    new Intl.NumberFormat("en", {
      minimumFractionDigits: digits,
      maximumFractionDigits: digits,
      signDisplay: "negative",
    }),
);

export const fixed = (value, digits = 0) =>
  Number.isFinite(value) ? formats[digits].format(value).replace("-", "−") : NONE;

/** Three significant digits, or all that stand before the point. */
export function number(value) {
  if (!value) return fixed(value);
  const decimals = 2 - Number(value.toExponential(2).split("e")[1] ?? 0);
  return decimals > MOST_DECIMALS + 2
    ? "0"
    : fixed(value, Math.max(0, Math.min(decimals, MOST_DECIMALS)));
}

export const percent = (value, digits = 0) =>
  Number.isFinite(value) ? `${fixed(value, digits)}%` : NONE;

/** Put a plus before a number that has no minus and is not zero. */
export const signed = (text) => (/^[\d.,]*[1-9]/.test(text) ? `+${text}` : text);

export const unitName = (unit) => unit.replace("3", "³");
export const amount = (value, unit) => `${number(value)}\u00a0${unitName(unit)}`;
export const count = (total, noun) => `${fixed(total)} ${noun}${total === 1 ? "" : "s"}`;

const GALLON = { name: "gal", size: 0.003785411784 };
const MILLION_GALLONS = { name: "MG", size: 3785.411784 };
const IMPERIAL_GALLON = { name: "imp gal", size: 0.00454609 };
const ACRE_FOOT = { name: "AF", size: 1233.48183754752 };
const VOLUMES = {
  gpm: GALLON,
  gph: GALLON,
  gpd: GALLON,
  MGD: MILLION_GALLONS,
  cfs: MILLION_GALLONS,
  igpm: IMPERIAL_GALLON,
  IMGD: IMPERIAL_GALLON,
  "AF/d": ACRE_FOOT,
};

/** The unit of volume that goes with a unit of flow: its name, and its size in m³. */
export const volumeIn = (flowUnit) => VOLUMES[flowUnit] ?? { name: "m³", size: 1 };

export function volume(cubicMetres, flowUnit) {
  const { name, size } = volumeIn(flowUnit);
  return `${number(cubicMetres === null ? null : cubicMetres / size)}\u00a0${name}`;
}
