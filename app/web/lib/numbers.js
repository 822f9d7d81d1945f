// Numbers as an operator reads them.

export const NONE = "–";

const formats = [0, 1, 2, 3].map(
  (digits) =>
    new Intl.NumberFormat("en", {
      minimumFractionDigits: digits,
      maximumFractionDigits: digits,
      signDisplay: "negative",
    }),
);

export const fixed = (value, digits = 0) =>
  Number.isFinite(value) ? formats[digits].format(value).replace("-", "−") : NONE;

/** Three digits, or all that stand before the point. */
export const number = (value) =>
  fixed(value, value ? [100, 10, 1].filter((limit) => Math.abs(value) < limit).length : 0);

export const percent = (value, digits = 0) =>
  Number.isFinite(value) ? `${fixed(value, digits)}%` : NONE;

/** Put a plus before a number that has no minus and is not zero. */
export const signed = (text) => (/^[\d.,]*[1-9]/.test(text) ? `+${text}` : text);

export const unitName = (unit) => unit.replace("3", "³");
export const amount = (value, unit) => `${number(value)}\u00a0${unitName(unit)}`;
export const count = (total, noun) => `${fixed(total)} ${noun}${total === 1 ? "" : "s"}`;
