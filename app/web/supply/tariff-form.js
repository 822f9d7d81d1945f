// Adding, changing and deleting a tariff, and loading its dated prices.

import { call, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/numbers.js";
import { WEEKDAYS } from "../lib/time.js";
import { checkbox, field, select } from "../parts/controls.js";
import { ask, openDialog } from "../parts/dialog.js";
import { timezoneInput } from "../setup/inputs.js";
import { tariffPath } from "./data.js";
import { deleteButton, nameField, newName, numberInput, rowList } from "./fields.js";

const DAYS = "monday tuesday wednesday thursday friday saturday sunday".split(" ");
const PRICE_UNITS = [
  ["", "As the header says"],
  ["kWh", "For a kWh"],
  ["cents", "In cents for a kWh"],
  ["MWh", "For a MWh"],
];

function periodFields({ days = DAYS.slice(0, 5), from, to, price }) {
  const time = (name, value) => {
    const shown = value?.padStart(5, "0").replace("24:00", "00:00");
    return h("input", { name, type: "time", value: shown, required: true });
  };
  return [
    field("From", time("from", from)),
    field("To", time("to", to)),
    field("Price", numberInput("period_price", price)),
    h(
      ".ticks",
      DAYS.map((day, place) => checkbox(WEEKDAYS[place], day, days.includes(day))),
    ),
  ];
}

/** Without a name, it adds one. */
export async function editTariff(name) {
  const { tariffs } = await get("tariffs");
  const here = { timezone: Intl.DateTimeFormat().resolvedOptions().timeZone, periods: [] };
  const { timezone, currency, price, periods } = tariffs.find(({ id }) => id === name) ?? here;
  const rows = rowList("period", periods, periodFields);
  ask(name ? `Tariff ${name}` : "Add a tariff", {
    fields: [
      !name && nameField(),
      h(
        ".pair",
        field("Currency", h("input", { name: "currency", value: currency, required: true })),
        field("Time zone", timezoneInput(timezone)),
      ),
      field("Price of a kWh", numberInput("price", price), "Outside the periods below."),
      rows.node,
    ],
    action: "Save",
    others: name && deleteButton(name, tariffPath(name), "Its periods and prices go for good."),
    async submit(values) {
      const json = {
        timezone: values.timezone.trim(),
        currency: values.currency.trim(),
        price: Number(values.price),
        periods: rows.read().map(([, typed]) => ({
          days: DAYS.filter((day) => typed[day]),
          from: typed.from,
          to: typed.to,
          price: Number(typed.period_price),
        })),
      };
      await call("PUT", tariffPath(name ?? newName(values.name, tariffs)), { json });
    },
  });
}

export function addPrices(name) {
  ask(`Prices for ${name}`, {
    fields: [
      field(
        "File",
        h("input", { name: "file", type: "file", required: true }),
        "CSV or Excel, with a time and a price in each row. They go before the periods.",
      ),
      field("Prices are", select("unit", PRICE_UNITS)),
    ],
    action: "Load",
    async submit({ file, unit }) {
      const sent = { query: { unit }, body: file };
      const { accepted, rejected_count, rejected } = await call(
        "POST",
        tariffPath(name, "/prices"),
        sent,
      );
      openDialog(
        `${count(accepted, "price")} loaded`,
        rejected_count > 0 && h("p", `Left out: ${count(rejected_count, "row")}.`),
        h(
          "ul.rejected",
          rejected.map(({ row, reason }) => h("li", `Row ${row}: ${reason}`)),
        ),
      );
    },
  });
}
