// The 288 by 7 profile as a heat map, with each day's volume.

import { slotAxis, slotClock } from "../charts/axes.js";
import { readout } from "../charts/keys.js";
import { chart } from "../charts/plot.js";
import { fill, h, rem } from "../lib/dom.js";
import { amount, number } from "../lib/numbers.js";
import { colour } from "../lib/theme.js";
import { date, day, weekday } from "../lib/time.js";
import { card } from "../parts/states.js";

export function profileCard() {
  const [rows, key] = [h("ol.days"), h(".key")];
  const plot = chart("Forecast flow by day and time of day");
  return {
    node: card(
      "The week ahead",
      "Forecast flow through each day, and its volume",
      null,
      h(".profile", rows, plot.node),
      key,
    ),
    show({ profile: { days, unit } }) {
      const flows = days.flatMap((one) => one.flow);
      fill(rows, days.map(dayRow));
      fill(
        key,
        h("span.scale", number(Math.min(...flows)), h("i"), amount(Math.max(...flows), unit)),
      );
      plot.draw((width) => ({
        traces: [
          {
            type: "heatmap",
            z: days.map((one) => one.flow),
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
        readout: ({ x, y, z }) =>
          readout(`${day(days[y].date)}, ${slotClock(x)}`, [["Forecast", amount(z, unit)]]),
      }));
    },
  };
}

const dayRow = ({ date: when, holiday, volume }) =>
  h(
    "li",
    h("span", `${weekday(when)} ${date(when)}`, holiday && h("small", { title: holiday }, holiday)),
    h("span", amount(volume, "m3")),
  );
