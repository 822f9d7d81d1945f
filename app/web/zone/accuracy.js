// How the forecasts of past midnights turned out.

import { dateAxis } from "../charts/axes.js";
import { readout } from "../charts/keys.js";
import { chart } from "../charts/plot.js";
import { fill, h } from "../lib/dom.js";
import { amount, count, number, percent, signed, unitName } from "../lib/numbers.js";
import { colour } from "../lib/theme.js";
import { date, DAY, day, isToday } from "../lib/time.js";
import { card, empty, failure, figure } from "../parts/states.js";
import { fetching } from "./fetching.js";

export function accuracyCard() {
  const [numbers, message, more] = [h("dl.figures.small"), h("div"), h(".stack.tight")];
  const plot = chart("Forecast error by date");
  const about = "Each midnight's forecast against the day that followed";
  const node = card("Accuracy", about, null, numbers, plot.node, more, message);
  plot.node.hidden = numbers.hidden = true;

  function draw(accuracy, { summary, flow: { model, timezone } }) {
    const { by_date = [], unit, problem } = accuracy;
    const scored = by_date.filter((metrics) => metrics.error !== null);
    plot.node.hidden = numbers.hidden = more.hidden = !scored.length;
    const trial = model ? ` The model was tried in training. ${model.reason}` : "";
    const none = empty(`No live forecast has met its day yet.${trial}`);
    fill(message, problem ? failure(problem) : !scored.length && none);
    if (!scored.length) return;
    const period = [...new Set([scored[0], scored.at(-1)])].map((one) => date(one.date));
    fill(
      numbers,
      figure("Mean error", percent(accuracy.error, 1), null, period.join(" to ")),
      summary.error !== null &&
        figure("Last 7 days", percent(summary.error, 1), null, "Without today, as at the top"),
      figure("Inside the 80% band", percent(accuracy.coverage)),
      figure("Bias", signed(number(accuracy.bias)), unitName(unit)),
    );
    fill(more, byLead(accuracy.by_lead), correctionEffect(accuracy.correction));
    plot.draw((width) => bars(scored, unit, timezone, width));
  }

  return { node, show: fetching("/accuracy", message, draw) };
}

const byLead = (leads) =>
  h(
    "table.leads",
    h(
      "tr",
      h("th", "Days ahead"),
      leads.map((lead) => h("th", lead.day)),
    ),
    h(
      "tr",
      h("th", "Error, %"),
      leads.map((lead) => h("td", percent(lead.error, 1).replace("%", ""))),
    ),
  );

function correctionEffect({ forecasts, error_with, error_without }) {
  if (error_with === null) return null;
  const [corrected, plain] = [error_with, error_without].map((error) => percent(error, 1));
  const verdict = error_with < error_without ? "helped" : "did not help";
  return h(
    "p.quiet",
    `The weekday correction ${corrected === plain ? "made no difference" : verdict}: `,
    `${corrected} with it and ${plain} without, over ${count(forecasts, "day")}.`,
  );
}

function bars(scored, unit, timezone, width) {
  const dates = scored.map((metrics) => metrics.date);
  const unfinished = dates.map((date) => isToday(date, timezone));
  return {
    traces: [
      {
        type: "bar",
        x: dates.map(Date.parse),
        y: scored.map((metrics) => metrics.error),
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
    layout: { xaxis: { ...dateAxis(dates, width), showspikes: false }, yaxis: { ticksuffix: "%" } },
    readout: ({ x, pointIndex }) =>
      readout(day(x), [
        ["Error", percent(scored[pointIndex].error, 1)],
        ["Mean miss", amount(scored[pointIndex].mae, unit)],
        ["Inside the band", percent(scored[pointIndex].coverage)],
      ]),
  };
}
