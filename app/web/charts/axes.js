// Time axes. Plotly knows no time zones, so they run in plain numbers and get our own labels.

import { rem } from "../lib/dom.js";
import { clock, date, DAY, fromLocalTime, HOUR, MINUTE, month, SLOT } from "../lib/time.js";
import { localTime, weekday } from "../lib/time.js";

const HOURS = [5, 15, 30, 60, 120, 180, 360, 720].map((minutes) => minutes * MINUTE);
const DAYS = [1, 2, 4, 7, 14];
const MONTHS = [1, 2, 3, 6, 12, 24];
const FIRST_MONDAY = 4; // of 1970, in days

const room = (width) => Math.max(2, Math.floor(width / (4.2 * rem())));
const ticks = (tickvals, label) => ({ type: "linear", tickvals, ticktext: tickvals.map(label) });
const year = (time) => new Date(time).getUTCFullYear();

/**
 * Real time, labelled on the zone's clock: an hour that repeats is there twice. A second line
 * gives the date, the month or the year, at the first tick and wherever it changes.
 */
export function timeAxis([from, to], timezone, width) {
  const least = (to - from) / room(width);
  const [hours, days] = [HOURS.find((n) => n >= least), DAYS.find((n) => n * DAY >= least)];
  const months = MONTHS.find((n) => n * 31 * DAY >= least) ?? MONTHS.at(-1);
  const dates = (test) => midnights(from, to, timezone, test);
  let times, label;
  const byHour = hours && to - from < 4 * DAY;
  if (byHour) {
    times = hourTicks(from, to, timezone, hours);
    label = (local) => [clock(local), `${weekday(local)} ${date(local)}`];
  } else if (days) {
    times = dates((local) => (local / DAY - FIRST_MONDAY) % days === 0);
    label = (local) => [
      `${weekday(local)} ${local.getUTCDate()}`,
      `${month(local)} ${year(local)}`,
    ];
  } else {
    const due = (local) => (12 * year(local) + local.getUTCMonth()) % months === 0;
    times = dates((local) => local.getUTCDate() === 1 && due(local));
    label = (local) => [month(local), year(local)];
  }
  const labels = times.map((time) => label(localTime(time, timezone)));
  const text = (_, at) =>
    labels[at][1] === labels[at - 1]?.[1] ? labels[at][0] : labels[at].join("<br>");
  return { ...ticks(times, text), range: [from, to], showgrid: !byHour, automargin: true };
}

function hourTicks(from, to, timezone, step) {
  const [times, stride] = [[], Math.min(step, 15 * MINUTE)];
  for (let time = Math.ceil(from / stride) * stride; time <= to; time += stride) {
    if (localTime(time, timezone) % step === 0) times.push(time);
  }
  return times;
}

/** The instants at which those local dates begin that pass the test. */
function midnights(from, to, timezone, test) {
  const [times, last] = [[], localTime(to, timezone)];
  for (let local = Math.ceil(localTime(from, timezone) / DAY) * DAY; local <= last; local += DAY) {
    if (test(new Date(local))) times.push(fromLocalTime(local, timezone));
  }
  return times;
}

export const slotClock = (slot) => clock(slot * SLOT);

/** A day's 288 slots. */
export function slotAxis(width) {
  const step = ((room(width) > 6 ? 3 : room(width) > 2 ? 6 : 12) * HOUR) / SLOT;
  const slots = Array.from({ length: 288 / step - 1 }, (_, place) => (place + 1) * step);
  return { ...ticks(slots, slotClock), range: [-0.5, 287.5] };
}

/** Plain dates, placed by Date.parse. It spans a week at least. */
export function dateAxis(dates, width) {
  const last = Date.parse(dates.at(-1));
  const first = Math.min(Date.parse(dates[0]), last - 6 * DAY);
  const step = Math.ceil((last - first + DAY) / DAY / room(width)) * DAY;
  const days = [];
  for (let time = last; time >= first; time -= step) days.unshift(time);
  const margin = Math.max(0.6 * DAY, (last - first) / 30);
  return { ...ticks(days, (time) => date(time)), range: [first - margin, last + margin] };
}
