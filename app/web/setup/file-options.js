// What a file cannot say about itself, and what the service made of it.

import { h } from "../lib/dom.js";
import { count } from "../lib/numbers.js";
import { field, select, suggesting } from "../parts/controls.js";
import { notice } from "../parts/states.js";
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

/** The fields are named as in the query of POST /v1/readings. */
export function optionFields(zone, options) {
  const own = Object.keys(zone.meters).map((meter) => [meter, meter]);
  return h(
    ".pair",
    field(
      "Encoding",
      suggesting("encoding", ENCODINGS, { value: options.encoding, placeholder: "utf-8" }),
    ),
    field("Date order", select("date_order", ORDERS, options.date_order)),
    field("Decimal mark", select("decimal", MARKS, options.decimal)),
    field("The file's time zone", timezoneInput(options.timezone)),
    field("Meter", select("meter", [["", "As the file names them"], ...own], options.meter)),
  );
}

/** The option that a refusal asks for, if any. */
export const optionAskedFor = (detail) => detail.match(/\((\w+)= [^)]*in a request\)/)?.[1];

/** The service's advice names command-line options, where this page has fields. */
export const forThisPage = (detail) =>
  detail.replace(/with --[\w-]+ \([^)]*in a request\)/g, "below");

export function receiptNotices({ accepted, replaced, rejected, rejected_count }) {
  const rows = rejected
    .slice(0, 100)
    .map(({ row, reason }) => h("li", `Row ${row}: ${forThisPage(reason)}`));
  return [
    accepted > 0 &&
      notice({
        tone: "good",
        title: `${count(accepted, "reading")} stored`,
        text:
          replaced > 0 &&
          `They replaced ${count(replaced, "other value")}, which the database keeps.`,
      }),
    rejected_count > 0 &&
      notice({
        tone: "warning",
        symbol: "alert",
        title: `${count(rejected_count, "row")} rejected`,
        text: h("ul.rejected", { tabindex: 0, "aria-label": "Rejected rows" }, rows),
      }),
  ];
}
