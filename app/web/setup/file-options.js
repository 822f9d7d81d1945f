// What a file cannot say about itself.

import { h } from "../lib/dom.js";
import { field, select, suggesting } from "../parts/controls.js";
import { timezoneInput } from "./inputs.js";

const AUTOMATIC = ["", "As the file shows"];
const ORDERS = [
  AUTOMATIC,
  ["dmy", "Day, month, year"],
  ["mdy", "Month, day, year"],
  ["ymd", "Year, month, day"],
];
const MARKS = [AUTOMATIC, [".", "Point, as in 1.5"], [",", "Comma, as in 1,5"]];
const ENCODINGS = ["utf-8", "cp1252", "utf-16", "cp1250", "cp1251", "gb18030", "shift_jis"];
const LISTS = ["time_columns", "name_columns", "columns", "unit"];
const LIST_HINT = "Headers, or numbers from 1, with semicolons between them.";

/** The fields are named as in the query of POST /v1/readings. `offered` are answers, by field. */
export function optionFields(zone, options, offered) {
  const text = (name, placeholder, values = []) =>
    suggesting(name, offered[name]?.length ? offered[name] : values, {
      value: [options[name] ?? []].flat().join("; "),
      placeholder,
    });
  const skipped = { name: "skip_rows", type: "number", min: 0, value: options.skip_rows };
  return h(
    ".pair",
    field("The file's time zone", timezoneInput(options.timezone)),
    field("Date order", select("date_order", ORDERS, options.date_order)),
    field("Decimal mark", select("decimal", MARKS, options.decimal)),
    field("Encoding", text("encoding", "utf-8", ENCODINGS)),
    field("Time columns", text("time_columns", AUTOMATIC[1]), LIST_HINT),
    field("Time format", text("time_format", AUTOMATIC[1]), "Such as %d.%m.%Y %H:%M."),
    field("Columns that name the meter", text("name_columns", AUTOMATIC[1]), LIST_HINT),
    field("Columns to take", text("columns", "All that hold numbers"), LIST_HINT),
    field("Rows to skip", h("input", skipped), "Lines above the table."),
    field("Unit", text("unit", AUTOMATIC[1]), "Of all meters, or of one: T1=m; T2=cm."),
    field("Meter", text("meter", "As the file names it", Object.keys(zone.meters))),
    field("Prefix", text("prefix"), "Put before each meter's name."),
  );
}

/** The query that those fields' values make. */
export function optionsOf(values) {
  const listOf = (text) =>
    text
      .split(";")
      .map((part) => part.trim())
      .filter(Boolean);
  return { ...values, ...Object.fromEntries(LISTS.map((name) => [name, listOf(values[name])])) };
}

/** The service's advice names command-line options, where this page has fields. */
export const forThisPage = (detail, where = "below") =>
  detail.replace(/with --[\w-]+ \([^)]*in a request\)/g, where);
