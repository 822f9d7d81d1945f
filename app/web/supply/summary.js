// A plan in words and figures.

import { count, fixed, NONE, number, unitName, volume } from "../lib/numbers.js";
import { ago, duration, HOUR, when } from "../lib/time.js";
import { figure, notice } from "../parts/states.js";

export const metres = (level) => `${fixed(level, 2)}\u00a0m`;
const lasts = (hours) => (hours === null ? "Over 48 h" : duration(hours * HOUR));

export function advice({ min_level, unit }, plan) {
  if (plan.problem) return notice({ tone: "warning", title: "No plan", text: plan.problem });
  const { shortfall, next_change, timezone } = plan;
  return [
    shortfall &&
      notice({
        tone: "danger",
        title: `No schedule holds the minimum of ${metres(min_level)}`,
        text: `At best the level is under it from ${when(shortfall.time, timezone)}, and ${volume(shortfall.volume, unit)} short at ${when(shortfall.worst, timezone)}.`,
      }),
    !plan.sound &&
      notice({ tone: "warning", text: "This plan rests on a model that failed its validation." }),
    notice({
      tone: "calm",
      symbol: "clock",
      title: next_change?.text ?? "No change in the next 48 hours",
    }),
  ];
}

/** A reservoir's alerts are held back with those of its first zone. */
export function muteNotice({ zones: [first] }, muted) {
  if (!muted.has(first)) return null;
  const { muted_until, timezone } = muted.get(first);
  const text = `${first} is muted until ${when(muted_until, timezone)}. No alert of this reservoir is sent.`;
  return notice({ tone: "calm", symbol: "muted", text });
}

export function levelFigures(plan) {
  const { level, level_time, inflow, unit, hours_left } = plan;
  const known = inflow !== null;
  return [
    figure("Level", fixed(level, 2), "m", ago(level_time)),
    figure("Inflow", number(inflow), known && unitName(unit), !known && "Not known yet"),
    figure("At this inflow", known ? lasts(hours_left.present) : NONE, null, "Until the minimum"),
    figure("If pumping stops", lasts(hours_left.stopped), null, "Until the minimum"),
  ];
}

export const costFigures = ({ energy, starts, cost, saving, currency }) => [
  energy !== null &&
    figure("Energy", number(energy), "kWh", starts !== null && count(starts, "start")),
  cost !== null && figure("Cost", number(cost), currency, "For 48 hours"),
  saving !== null && figure("Saving", number(saving), currency, "Against level control"),
];
