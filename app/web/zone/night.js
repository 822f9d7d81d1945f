// Each night's lowest flow, where a growing leak shows first.

import { dateAxis } from "../charts/axes.js";
import { line, readout } from "../charts/keys.js";
import { chart } from "../charts/plot.js";
import { pageLink } from "../lib/address.js";
import { fill, h, rem } from "../lib/dom.js";
import { amount, count, number, unitName } from "../lib/numbers.js";
import { day } from "../lib/time.js";
import { card, empty, failure, figure } from "../parts/states.js";
import { fetching } from "./fetching.js";

export function nightCard() {
  const [numbers, message] = [h("dl.figures.small"), h("div")];
  const more = h("a.quiet", "Leakage and repairs");
  const plot = chart("Minimum night flow by date");
  plot.node.hidden = numbers.hidden = true;
  return {
    node: card(
      "Night flow",
      "Each night's minimum: a steady rise points to a leak",
      more,
      numbers,
      plot.node,
      message,
    ),
    show: fetching("/night-flow", message, ({ nights = [], unit, problem }, { zone }) => {
      more.href = pageLink("leakage", { zone: zone.id });
      plot.node.hidden = numbers.hidden = !nights.length;
      fill(
        message,
        problem
          ? failure(problem)
          : !nights.length && empty("No recent night has enough readings."),
      );
      if (!nights.length) return;
      const flows = nights.map((night) => night.flow).sort((one, other) => one - other);
      const median = (flows[flows.length >> 1] + flows[(flows.length - 1) >> 1]) / 2;
      fill(
        numbers,
        figure(day(nights.at(-1).date), number(nights.at(-1).flow), unitName(unit)),
        figure(`Median of ${count(nights.length, "night")}`, number(median), unitName(unit)),
      );
      plot.draw((width) => ({
        traces: [
          {
            x: nights.map((night) => Date.parse(night.date)),
            y: nights.map((night) => night.flow),
            mode: "lines+markers",
            line: line("accent", 1.5),
            marker: { size: 0.28 * rem() },
          },
        ],
        layout: {
          xaxis: dateAxis(
            nights.map((night) => night.date),
            width,
          ),
          yaxis: { range: [Math.min(0, flows[0]), 1.25 * Math.max(flows.at(-1), 0) || 1] },
        },
        readout: ({ x, y }) => readout(day(x), [["Night flow", amount(y, unit)]]),
      }));
    }),
  };
}
