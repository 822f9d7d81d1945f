// Time axes. Plotly knows no time zones, so they run in plain numbers and get our own labels.

import { rem } from "../lib/dom.js";
import { clock, date, DAY, HOUR, MINUTE, SLOT, wall, weekday } from "../lib/time.js";

const STEPS = [5, 15, 30, 60, 120, 180, 360, 720, 1440, 2880, 5760, 10080].map((n) => n * MINUTE);

const room = (width) => Math.max(2, Math.floor(width / (4.2 * rem())));
const ticks = (tickvals, label) => ({ type: "linear", tickvals, ticktext: tickvals.map(label) });

/** Real time, labelled on the zone's clock: an hour that repeats is there twice. */
export function timeAxis(range, timezone, width) {
  const [from, to] = range;
  const step = STEPS.find((step) => (to - from) / step <= room(width)) ?? STEPS.at(-1);
  const stride = Math.min(step, 15 * MINUTE);
  const dayOf = (time) => Math.floor(wall(time, timezone) / DAY);
  // Where the clock changes at midnight, a day can begin at 01:00.
  const beginsDay = (time) => dayOf(time) !== dayOf(time - stride);
  const times = [];
  for (let time = Math.ceil(from / stride) * stride; time <= to; time += stride) {
    const due = step < DAY ? wall(time, timezone) % step === 0 : dayOf(time) % (step / DAY) === 0;
    if (step < DAY ? due || beginsDay(time) : due && beginsDay(time)) times.push(time);
  }
  const label = (time) =>
    beginsDay(time)
      ? `${weekday(time, timezone)} ${wall(time, timezone).getUTCDate()}`
      : clock(time, timezone);
  return { ...ticks(times, label), range: [from, to], showgrid: step >= DAY };
}

export const slotClock = (slot) => clock(slot * SLOT);

/** A day's 288 slots. */
export function slotAxis(width) {
  const step = ((room(width) > 6 ? 3 : 6) * HOUR) / SLOT;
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
