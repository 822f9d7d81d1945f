// The seven days as a heat map, with each day's volume and peak.

import { slotAxis, slotClock } from "../charts/axes.js";
import { readout } from "../charts/keys.js";
import { chart } from "../charts/plot.js";
import { fill, h, rem } from "../lib/dom.js";
import { amount, number, volume } from "../lib/numbers.js";
import { colour } from "../lib/theme.js";
import { clock, clockChanges, date, DAY, day, localTime, SLOT, weekday } from "../lib/time.js";
import { card } from "../parts/states.js";

const SLOTS = DAY / SLOT;

export function profileCard() {
  const [rows, key] = [h("ol.days"), h(".key")];
  const plot = chart("Forecast flow by day and time of day");
  return {
    node: card(
      "The week ahead",
      "Each day's volume, peak and flow. The first is as measured so far.",
      null,
      h(".profile", rows, plot.node),
      key,
    ),
    show({ flow: { series, unit, timezone } }) {
      const { days } = series;
      const flows = days.flatMap((one) => one.flow);
      const cells = days.map((one) => byTimeOfDay(one, timezone));
      const start = Date.parse(days[0].start);
      const changes = clockChanges(start - SLOT, start + (flows.length - 1) * SLOT, timezone);
      fill(
        rows,
        days.map((one) => dayRow(one, unit, timezone)),
      );
      fill(
        key,
        changes.map(({ time, text }) => h("span", `${text} on ${day(time, timezone)}`)),
        h("span.scale", number(Math.min(...flows)), h("i"), amount(Math.max(...flows), unit)),
      );
      plot.draw((width) => ({
        traces: [
          {
            type: "heatmap",
            z: cells.map((row) => row.map(([flow = null]) => flow)),
            colorscale: ["heat-low", "heat-middle", "heat-high"].map((name, at) => [
              at / 2,
              colour(name),
            ]),
            showscale: false,
            ygap: 3,
          },
        ],
        layout: {
          hovermode: "closest",
          margin: { l: 0, r: 0, t: 0, b: 1.8 * rem() },
          xaxis: { ...slotAxis(width), showspikes: false },
          yaxis: { visible: false, range: [6.5, -0.5] },
        },
        readout({ x, y }) {
          const [first, second] = cells[y][x];
          return readout(`${day(days[y].date)}, ${slotClock(x)}`, [
            first === undefined ? ["Clock change", "No such time"] : ["Flow", amount(first, unit)],
            second !== undefined && ["The second time", amount(second, unit)],
          ]);
        },
      }));
    },
  };
}

/** The flows at each time of day: one, but none or two where the clock changes. */
function byTimeOfDay({ start, flow }, timezone) {
  if (flow.length === SLOTS) return flow.map((value) => [value]);
  const cells = Array.from({ length: SLOTS }, () => []);
  flow.forEach((value, at) => {
    cells[(localTime(Date.parse(start) + at * SLOT, timezone) % DAY) / SLOT].push(value);
  });
  return cells;
}

function dayRow({ date: when, holiday, flow, peak, volume: total }, unit, timezone) {
  const hours = flow.length !== SLOTS && `${flow.length / 12} hours`;
  const remark = [hours, holiday].filter(Boolean).join(", ");
  return h(
    "li",
    h("span", `${weekday(when)} ${date(when)}`, remark && h("small", { title: remark }, remark)),
    h(
      "span",
      volume(total, unit),
      h("small", `${number(peak.flow)} at ${clock(peak.time, timezone)}`),
    ),
  );
}
