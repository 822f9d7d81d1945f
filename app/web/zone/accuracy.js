// How the forecasts of past midnights turned out.

import { dateAxis } from "../charts/axes.js";
import { readout } from "../charts/keys.js";
import { chart } from "../charts/plot.js";
import { fill, h } from "../lib/dom.js";
import { amount, number, percent, signed, unitName } from "../lib/numbers.js";
import { colour } from "../lib/theme.js";
import { DAY, day, isToday } from "../lib/time.js";
import { card, empty, figure } from "../parts/states.js";

export function accuracyCard() {
  const [numbers, message] = [h("dl.figures.small"), h("div")];
  const plot = chart("Forecast error by date");
  return {
    node: card(
      "Accuracy",
      "Each midnight's forecast against the day that followed",
      null,
      numbers,
      plot.node,
      message,
    ),
    show({ accuracy, flow: { model, timezone } }) {
      const { by_date = [], unit, problem } = accuracy;
      const marked = by_date.filter((marks) => marks.error !== null);
      const trial = model ? ` The model was tried in training. ${model.reason}` : "";
      plot.node.hidden = numbers.hidden = !marked.length;
      fill(
        message,
        !marked.length && empty(problem ?? `No live forecast has been marked yet.${trial}`),
      );
      if (!marked.length) return;
      fill(
        numbers,
        figure("Mean error", percent(accuracy.error, 1)),
        figure("Inside the 80% band", percent(accuracy.coverage)),
        figure("Bias", signed(number(accuracy.bias)), unitName(unit)),
      );
      const unfinished = marked.map((marks) => isToday(marks.date, timezone));
      plot.draw((width) => ({
        traces: [
          {
            type: "bar",
            x: marked.map((marks) => Date.parse(marks.date)),
            y: marked.map((marks) => marks.error),
            width: 0.55 * DAY,
            text: unfinished.map((today) => (today ? "so far" : "")),
            textposition: "outside",
            constraintext: "none",
            cliponaxis: false,
            marker: {
              color: unfinished.map((today) => colour("accent", today ? 0.25 : 0.7)),
              line: { width: 0 },
              cornerradius: 3,
            },
          },
        ],
        layout: {
          xaxis: {
            ...dateAxis(
              marked.map((marks) => marks.date),
              width,
            ),
            showspikes: false,
          },
          yaxis: { ticksuffix: "%" },
        },
        readout: ({ x, pointIndex }) =>
          readout(day(x), [
            ["Error", percent(marked[pointIndex].error, 1)],
            ["Mean miss", amount(marked[pointIndex].mae, unit)],
            ["Inside the band", percent(marked[pointIndex].coverage)],
          ]),
      }));
    },
  };
}
