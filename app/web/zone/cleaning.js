// What cleaning left out of the last measured week, and why.

import { fill, h } from "../lib/dom.js";
import { count, percent } from "../lib/numbers.js";
import { date, duration, SLOT, when } from "../lib/time.js";
import { button } from "../parts/controls.js";
import { card, empty, failure } from "../parts/states.js";
import { reasonOf } from "./flags.js";

export function cleaningCard(flowCard) {
  const [about, list, message] = [h("span"), h("ul.lines"), h("div")];
  const turns = {}; // each press of a button shows the next older period

  function entry(flag, runs, timezone) {
    const { label, why } = reasonOf(flag);
    const length = runs.reduce((sum, run) => sum + run.to - run.from, 0);
    const several =
      runs.length > 1 ? ` in ${count(runs.length, "period")}, the last from` : " from";
    const reveal = () => {
      turns[flag] = ((turns[flag] ?? 0) % runs.length) + 1;
      const { from, to } = runs.at(-turns[flag]);
      flowCard.reveal(from, to);
    };
    return h(
      "li",
      h(
        ".words",
        h("strong", label),
        h("span.quiet", ` · ${duration(length)}${several} ${when(runs.at(-1).from, timezone)}`),
        h("p", why),
      ),
      button("Show", reveal, { id: `show-${flag}`, look: "bare" }),
    );
  }

  return {
    node: card("Left out of learning", about, null, list, message),
    show({ flow: { measured, demand, timezone } }) {
      // Time before a young zone's first reading is no gap.
      const points = measured.filter(({ time }) => time >= Date.parse(demand.oldest_reading));
      const used = points.filter((point) => !point.flag).length;
      // Rounded down, so that 100% means all.
      const share = percent(Math.floor((1000 * used) / points.length) / 10, 1);
      const period = () => [points[0], points.at(-1)].map(({ time }) => date(time, timezone));
      fill(
        about,
        points.length > 0 &&
          `${share} of ${period().join(" to ")} is used. Readings are never changed.`,
      );
      fill(
        list,
        Object.entries(runsByFlag(points)).map(([flag, runs]) => entry(flag, runs, timezone)),
      );
      const verdict = points.length ? "Nothing was left out." : "There is no measured flow.";
      fill(
        message,
        demand.problem ? failure(demand.problem) : used === points.length && empty(verdict),
      );
    },
  };
}

function runsByFlag(points) {
  const found = {};
  for (const { time, flag } of points.filter((point) => point.flag)) {
    const runs = (found[flag] ??= []);
    if (runs.at(-1)?.to === time) runs.at(-1).to += SLOT;
    else runs.push({ from: time, to: time + SLOT });
  }
  return found;
}
