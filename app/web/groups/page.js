// One group: the total forecast of its zones.

import { flowFigure, flowLegend } from "../charts/flow.js";
import { chart, loadPlotly } from "../charts/plot.js";
import { pageLink } from "../lib/address.js";
import { call, optional } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { whenNew } from "../lib/news.js";
import { amount, count, number, unitName, volume } from "../lib/numbers.js";
import { age, clock, day, HOUR, now, SLOT } from "../lib/time.js";
import { loadSummaries } from "../overview/data.js";
import { button } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { card, figure, notice } from "../parts/states.js";
import { TOO_OLD } from "../zone/data.js";
import { downloadGroup } from "../zone/download.js";
import { volumeFigure } from "../zone/figures.js";
import { membersCard } from "./list.js";

const MOST_LISTED = 250;

export function groupPage(name) {
  const [heading, message, numbers] = [h("header.heading"), h("div"), h("dl.card.figures")];
  const [about, key, details] = [h("span"), h(".key"), h(".details")];
  const plot = chart("Total forecast of the group");
  const board = h(".stack.total", numbers, card("Total flow", about, null, plot.node, key));
  const node = h(".stack", heading, message, board, details);
  let total;
  const loadMembers = whenNew(() => loadSummaries({ group: name, limit: MOST_LISTED }));

  async function load({ groups }) {
    loadPlotly();
    if (!Object.hasOwn(groups, name)) return {};
    const { zones, total: members } = await loadMembers({});
    if (!members) return {};
    // A total costs a forecast of every zone, so it is fetched once a slot.
    const state = JSON.stringify([Math.floor(now() / SLOT), zones.map((zone) => zone.id)]);
    if (total?.state !== state || total.problem)
      total = { state, ...(await loadTotal(name, zones)) };
    return { zones, members, ...total };
  }

  function show({ zones, members, query, days, hours, problem }) {
    const { unit, timezone } = zones?.[0] ?? {};
    const subtitle = zones
      ? `${count(members, "zone")} · ${clock(now(), timezone)} in ${timezone}`
      : "There is no such group, or this key may not see it.";
    fill(
      heading,
      h(
        "div",
        h("a.back", { href: pageLink("groups") }, icon("back"), "All groups"),
        h("h1", name),
        h("p.quiet", subtitle),
      ),
      days &&
        button("Download", () => downloadGroup(total.query, total.query.unit), {
          symbol: "download",
        }),
    );
    fill(message, warning(problem, days));
    fill(
      details,
      days && daysCard(days, unit, timezone),
      zones && membersCard(zones, members, unit),
    );
    board.hidden = !days;
    if (!days) return;
    const historic = Boolean(query.start);
    const [first, second] = historic ? ["First day", "Second day"] : ["Today", "Tomorrow"];
    const part = query.whole_days ? "Measured so far, plus forecast" : "From now on";
    const { time, flow: peak } = days[1].peak;
    fill(
      numbers,
      volumeFigure(first, days[0], unit, part),
      volumeFigure(second, days[1], unit),
      figure(
        `${second}'s peak hour`,
        number(peak),
        unitName(unit),
        `From ${clock(time, timezone)}`,
      ),
    );
    // What has been measured has no band, and comes first.
    const begun = Math.max(
      0,
      hours.findIndex(({ p10, p90 }) => p10 < p90),
    );
    const [measured, forecast] = [hours.slice(0, begun && begun + 1), hours.slice(begun)];
    const flow = {
      unit,
      timezone,
      measured,
      forecast,
      earlier: [],
      historic,
      origin: historic ? null : now(),
    };
    const range = [hours[0].time, hours.at(-1).time + HOUR];
    fill(about, `In ${unitName(unit)}, hourly means`);
    fill(key, flowLegend(flow, range));
    plot.draw((width) => flowFigure(flow, [], range, width));
  }

  return { node, title: name, load, show };
}

async function loadTotal(group, zones) {
  const [{ unit, timezone }] = zones;
  const isOld = ({ newest_reading }) => newest_reading && age(newest_reading) > TOO_OLD;
  const query = {
    group,
    unit,
    start: zones.every(isOld) && "latest",
    whole_days: zones.every((zone) => zone.timezone === timezone),
  };
  const rows = (step) => call("GET", "forecast/total", { query: { ...query, step } });
  const found = await optional(Promise.all([rows("day"), rows("60")]));
  if (found.problem) return found;
  const [daily, hourly] = found;
  const dateOf = (row) => row.time.slice(0, 10);
  const days = daily.slice(0, 7).map((row) => {
    const [volume_p10, volume_p90] = [row.p10, row.p90].map(
      (p) => (p * row.volume_m3) / row.flow || 0,
    );
    const peak = hourly
      .filter((hour) => dateOf(hour) === dateOf(row))
      .reduce((one, other) => (other.flow > one.flow ? other : one));
    return {
      date: dateOf(row),
      volume: row.volume_m3,
      volume_p10,
      volume_p90,
      peak,
      stale: row.stale,
      sound: row.sound,
    };
  });
  return { query, days, hours: hourly.map((row) => ({ ...row, time: Date.parse(row.time) })) };
}

function warning(problem, days) {
  if (problem)
    return notice({ tone: "warning", symbol: "alert", title: "No total", text: problem });
  if (days?.[0].sound === false)
    return notice({
      tone: "warning",
      text: "Do not rely on this total: a zone's model failed validation.",
    });
  const text =
    "A zone's meters have been silent or stuck for over a day. Its usual demand is counted.";
  return days?.[0].stale && notice({ tone: "warning", text });
}

function daysCard(days, unit, timezone) {
  const line = ({ date, volume: total, peak }) =>
    h(
      "li",
      h("span.words", day(date), ": ", h("strong", volume(total, unit))),
      h("span.quiet", `Peak ${amount(peak.flow, unit)} from ${clock(peak.time, timezone)}`),
    );
  return card("The week ahead", null, null, h("ul.lines.all", days.map(line)));
}
