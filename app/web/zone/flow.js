// The zone's main chart, and the period that it shows.

import { flowFigure, flowLegend } from "../charts/flow.js";
import { chart } from "../charts/plot.js";
import { fill, h } from "../lib/dom.js";
import { unitName } from "../lib/numbers.js";
import { DAY, HOUR } from "../lib/time.js";
import { choices, iconButton } from "../parts/controls.js";
import { card } from "../parts/states.js";

// Days before and after the forecast's start.
const VIEWS = { "2 days": [1, 1], "Week ahead": [1, 7], "2 weeks": [7, 7] };

export function flowCard() {
  const [about, views, key] = [h("span"), h("div"), h(".key")];
  const plot = chart("Measured flow and forecast", { onzoom: zoomTo, onreset: () => choose(view) });
  const moves = h(
    ".moves",
    iconButton("Earlier", "back", () => move(-0.4, 1)),
    iconButton("Zoom out", "minus", () => move(0, 2)),
    iconButton("Zoom in", "plus", () => move(0, 0.5)),
    iconButton("Later", "forward", () => move(0.4, 1)),
  );
  const node = card("Flow", about, h(".actions", views, moves), plot.node, key);
  let data, view;
  let zoomed = null; // a view moves on with the time, and a zoomed period stays

  const origin = () => (data.flow.forecast[0] ?? data.flow.measured.at(-1)).time;
  const bounds = () => [
    (data.flow.measured[0] ?? data.flow.forecast[0]).time,
    (data.flow.forecast.at(-1) ?? data.flow.measured.at(-1)).time,
  ];

  function range() {
    const [[before, after], [first, last]] = [Object.values(VIEWS)[view], bounds()];
    const from = view === 2 ? first : origin() - before * DAY;
    return zoomed ?? [from, Math.min(origin() + after * DAY, last)];
  }

  function choose(place) {
    [view, zoomed] = [place, null];
    draw();
  }

  function zoomTo([from, to]) {
    const [first, last] = bounds();
    const length = Math.min(Math.max(to - from, HOUR), last - first);
    const start = Math.max(first, Math.min((from + to - length) / 2, last - length));
    zoomed = [start, start + length];
    draw();
  }

  function move(shift, scale) {
    const [from, to] = range();
    const [middle, half] = [(from + to) / 2 + shift * (to - from), (scale * (to - from)) / 2];
    zoomTo([middle - half, middle + half]);
  }

  function draw() {
    fill(views, choices("Period", Object.keys(VIEWS), zoomed ? null : view, choose));
    fill(key, flowLegend(data.flow, range()));
    plot.draw((width) => {
      const figure = flowFigure(data.flow, data.alerts, range(), width);
      // On a touch screen a drag must scroll the page.
      figure.layout.dragmode = !matchMedia("(pointer: coarse)").matches && "zoom";
      figure.layout.xaxis.fixedrange = false;
      return figure;
    });
  }

  return {
    node,
    show(fresh) {
      const { flow, alerts, zone } = fresh;
      if (flow.forecast.length !== data?.flow.forecast.length) {
        const close = alerts.some((alert) => !alert.ended) || node.clientWidth < 600;
        view = flow.series.stale || flow.historic || !flow.forecast.length ? 2 : close ? 0 : 1;
      }
      data = fresh;
      fill(about, `In ${unitName(zone.unit)}, every five minutes`);
      draw();
    },
    covers: (time) => time >= bounds()[0],
    reveal(from, to) {
      const margin = Math.max(3 * HOUR, (to - from) / 2);
      zoomTo([from - margin, to + margin]);
      node.scrollIntoView({ block: "center" });
    },
  };
}
