// One day's base forecast against the corrected one, and the weights behind the correction.

import { slotAxis, slotClock } from "../charts/axes.js";
import { legend, line, readout } from "../charts/keys.js";
import { chart } from "../charts/plot.js";
import { fill, h } from "../lib/dom.js";
import { amount, fixed, signed, unitName } from "../lib/numbers.js";
import { colour } from "../lib/theme.js";
import { clockChanges, DAY, day, fromLocalTime, weekday, WEEKDAYS } from "../lib/time.js";
import { choices } from "../parts/controls.js";
import { card, failure } from "../parts/states.js";
import { fetching } from "./fetching.js";

export function correctionCard() {
  const [picker, weights, key, message] = [h("div"), h("ol"), h(".key"), h("div")];
  const plot = chart("Base and corrected forecast of the chosen day");
  const body = h(
    ".correction",
    plot.node,
    h(".weights", h("h3", "Weight of each day's errors"), weights),
  );
  body.hidden = true;
  let profile;
  let chosen = 1;

  function draw() {
    const { days, unit, timezone } = profile;
    const { date, base, correction, weights: shares, reverse_flow: reverse } = days[chosen];
    const flow = days[chosen].flow.map((forward, slot) => forward - (reverse?.[slot] ?? 0));
    const reach = Number(Math.max(...correction.map(Math.abs)).toPrecision(2)) || 1;
    const edges = [0, DAY].map((later) => fromLocalTime(Date.parse(date) + later, timezone));
    const labels = days.map((one) => weekday(one.date));
    fill(
      picker,
      choices("Day", labels, chosen, (place) => ((chosen = place), draw())),
    );
    fill(weights, bars(shares));
    fill(
      key,
      h("span", `In ${unitName(unit)}`),
      clockChanges(...edges, timezone).map(({ text }) => h("span", `${text}: shown as 24 hours`)),
      legend([
        ["base", "Base"],
        ["forecast", "Corrected"],
        ["band", "Difference"],
      ]),
    );
    plot.draw((width) => ({
      traces: [
        { y: flow, line: line("accent") },
        { y: base, line: line("ink", 1.2, "2px,4px") },
        // On a scale of its own, since it is often too small to see between the two.
        {
          y: correction,
          yaxis: "y2",
          line: line("accent", 1),
          fill: "tozeroy",
          fillcolor: colour("accent", 0.18),
        },
      ],
      layout: {
        xaxis: { ...slotAxis(width), anchor: "y2" },
        yaxis: { domain: [0.36, 1], rangemode: "tozero" },
        yaxis2: {
          domain: [0, 0.24],
          range: [-1.1 * reach, 1.1 * reach],
          tickvals: [-reach, 0, reach],
          ticktext: [`−${reach}`, "0", `+${reach}`],
        },
      },
      readout: ({ x }) =>
        readout(`${day(date)}, ${slotClock(x)}`, [
          ["Base", amount(base[x], unit)],
          ["Correction", signed(amount(correction[x], unit))],
          ["Corrected", amount(flow[x], unit)],
        ]),
    }));
  }

  function arrive(reply) {
    body.hidden = Boolean(reply.problem);
    fill(message, reply.problem && failure(reply.problem));
    if (reply.problem) return;
    profile = reply;
    draw();
  }

  return {
    node: card("Correction", "Last week's errors adjust the base", picker, body, key, message),
    show: fetching("/forecast", message, arrive, ({ flow }) => ({
      start: flow.historic && "latest",
    })),
  };
}

function bars(weights) {
  const [low, high] = [Math.min(0, ...weights), Math.max(0, ...weights)];
  const share = (value) => `${(100 * value) / (high - low || 1)}%`;
  return weights.map((weight, place) => {
    const style = { left: share(Math.min(weight, 0) - low), width: share(Math.abs(weight)) };
    return h(
      "li",
      h("span", WEEKDAYS[place]),
      h("span.track", h("i", { style })),
      h("span", fixed(weight, 2)),
    );
  });
}
