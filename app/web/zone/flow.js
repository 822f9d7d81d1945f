// The zone's main chart, and the period that it shows.

import { flowFigure, flowLegend } from "../charts/flow.js";
import { chart } from "../charts/plot.js";
import { address, amendAddress } from "../lib/address.js";
import { fill, h } from "../lib/dom.js";
import { unitName } from "../lib/numbers.js";
import { mayOperate } from "../lib/session.js";
import { DAY, HOUR, iso, moment, SLOT } from "../lib/time.js";
import { button, choices, iconButton } from "../parts/controls.js";
import { card, failure } from "../parts/states.js";
import { loadPeriod } from "./data.js";
import { chooseDates, exclude, exclusionLine } from "./periods.js";

// Days before and after the forecast's start.
const VIEWS = { "2 days": [1, 1], "Week ahead": [1, 7], "2 weeks": [7, 7], Year: [365, 7] };
const LONGEST = 1825 * DAY;

// The finest step serves that keeps a span to a few thousand points.
const STEPS = [
  { step: "5", upTo: 15 * DAY, words: "every five minutes" },
  { step: "60", upTo: 100 * DAY, words: "hourly means" },
  { step: "day", upTo: Infinity, words: "daily means" },
];

export function flowCard() {
  const [about, views, message, key] = [h("span"), h(".views"), h("div"), h(".key")];
  const excluded = h("ul.lines");
  const plot = chart("Measured flow and forecast", { onzoom: zoomTo, onreset: () => choose(view) });
  const moves = h(
    ".moves",
    iconButton("Earlier", "back", () => move(-0.4, 1)),
    iconButton("Zoom out", "minus", () => move(0, 2)),
    iconButton("Zoom in", "plus", () => move(0, 0.5)),
    iconButton("Later", "forward", () => move(0.4, 1)),
  );
  const tools = h(".actions", views, moves);
  const node = card("Flow", about, tools, message, plot.node, key, excluded);
  let data, view;
  let zoomed = addressed(); // a view moves on with the time, and a zoomed period stays
  let older = null; // what was last fetched from before the last measured week

  const origin = () => (data.flow.forecast[0] ?? data.flow.measured.at(-1)).time;
  const latest = () => (data.flow.forecast.at(-1) ?? data.flow.measured.at(-1)).time + SLOT;

  function range() {
    const [before, after] = VIEWS[view];
    const start = before === 7 ? data.flow.measured[0]?.time : null; // the readings may end early
    return zoomed ?? [start ?? origin() - before * DAY, Math.min(origin() + after * DAY, latest())];
  }

  function choose(name) {
    [view, zoomed] = [name, null];
    amendAddress({ view, from: null, to: null });
    draw();
  }

  function zoomTo([from, to]) {
    const length = Math.min(Math.max(to - from, HOUR), LONGEST);
    const start = Math.min((from + to - length) / 2, latest() - length);
    goTo([start, start + length]);
  }

  function goTo([from, to]) {
    zoomed = [from, Math.min(to, from + LONGEST)].map((time) => Math.round(time / SLOT) * SLOT);
    const [first, last] = zoomed.map((time) => `${iso(time).slice(0, 16)}Z`);
    amendAddress({ view: null, from: first, to: last });
    draw();
  }

  function move(shift, scale) {
    const [from, to] = range();
    const [middle, half] = [(from + to) / 2 + shift * (to - from), (scale * (to - from)) / 2];
    zoomTo([middle - half, middle + half]);
  }

  /** The points for that range, or null while they are being fetched. */
  function inRange([from, to], step) {
    const { flow, alerts, zone } = data;
    const [first, end] = [flow.measured[0]?.time, flow.measured.at(-1)?.time + SLOT];
    if (step === "5" && !(from < first)) return { flow, alerts };
    const wanted = [from, Math.max(from, Math.min(to, end || origin()))];
    const covered = older?.step === step && older.range[0] <= from && wanted[1] <= older.range[1];
    if (!covered || older.fetchedFor !== flow) {
      // With a margin, so that a small move needs no new request.
      const margin = Math.min((to - from) / 2, (LONGEST - (to - from)) / 2);
      const range = [from - margin, Math.max(from, Math.min(to + margin, end || origin()))];
      const mine = (older = { step, range, fetchedFor: flow, found: covered && older.found });
      loadPeriod(zone, range, step)
        .then((found) => (mine.found = found))
        .catch((error) => (mine.problem = error.message))
        .then(() => mine === older && node.isConnected && draw());
    }
    if (!older.found) return null;
    const means = { step, measured: older.found.measured, origin: origin() };
    if (step !== "5") means.earlier = [];
    if (step === "day") means.forecast = dailyMeans(flow.series);
    const recent = new Set(alerts.map((alert) => alert.id));
    const past = older.found.alerts.filter((alert) => !recent.has(alert.id));
    return { flow: { ...flow, ...means }, alerts: [...alerts, ...past] };
  }

  function draw() {
    const { zone } = data;
    const [from, to] = range();
    const { step, words } = STEPS.find(({ upTo }) => to - from <= upTo);
    const shown = inRange([from, to], step);
    const problem = !shown && older.problem;
    const names = Object.keys(VIEWS);
    const period = [from, to].map((time) => moment(time, zone.timezone)).join(" to ");
    fill(about, `In ${unitName(zone.unit)}, ${words}`, zoomed && ` · ${period}`);
    fill(
      views,
      choices("Period", names, zoomed ? null : names.indexOf(view), (at) => choose(names[at])),
      button("Dates", () => chooseDates(range(), data.zone.timezone, goTo), { id: "dates" }),
      mayOperate() && button("Exclude", excludeInView, { id: "exclude" }),
    );
    fill(
      excluded,
      data.flow.exclusions
        .filter(({ start, end }) => from < Date.parse(end) && Date.parse(start) < to)
        .map((exclusion) => exclusionLine(zone, exclusion)),
    );
    fill(message, problem && failure(`This period could not be loaded. ${problem}`));
    plot.node.ariaBusy = String(!shown && !problem);
    // Never another period's curve under this one's title.
    const { flow, alerts } = shown ?? { flow: { ...data.flow, measured: [] }, alerts: [] };
    fill(key, flowLegend(flow, [from, to]));
    plot.draw((width) => {
      const figure = flowFigure(flow, alerts, [from, to], width);
      // On a touch screen a drag must scroll the page.
      figure.layout.dragmode = !matchMedia("(pointer: coarse)").matches && "zoom";
      figure.layout.xaxis.fixedrange = false;
      return figure;
    });
  }

  function excludeInView() {
    const [from, to] = range();
    exclude(data.zone, [from, from < origin() ? Math.min(to, origin()) : to]);
  }

  function firstView({ flow, alerts }) {
    if (Object.hasOwn(VIEWS, address().get("view"))) return address().get("view");
    if (flow.series.stale || flow.historic || !flow.forecast.length) return "2 weeks";
    return alerts.some((alert) => !alert.ended) || node.clientWidth < 600 ? "2 days" : "Week ahead";
  }

  return {
    node,
    range,
    show(fresh) {
      if (fresh.flow.forecast.length !== data?.flow.forecast.length) view = firstView(fresh);
      if (older?.problem) older = null; // each refresh tries again
      data = fresh;
      draw();
    },
    reveal(from, to) {
      const margin = Math.max(3 * HOUR, (to - from) / 2);
      zoomTo([from - margin, to + margin]);
      node.scrollIntoView({ block: "center" });
    },
  };
}

/** The period that the page's address names, if that makes sense. */
function addressed() {
  const [from, to] = ["from", "to"].map((name) => Date.parse(address().get(name)));
  return 0 < from && from < to ? [from, Math.min(to, from + LONGEST)] : null;
}

/** The forecast's whole days as points. The band of a day's mean is that of its volume. */
const dailyMeans = ({ days = [] }) =>
  days.map(({ start, flow, volume, volume_p10, volume_p90 }) => {
    const mean = flow.reduce((sum, value) => sum + value) / flow.length;
    const [p10, p90] = [volume_p10, volume_p90].map((bound) => (mean * bound) / volume || 0);
    return { time: Date.parse(start), flow: mean, p10, p90 };
  });
