// What cleaning left out of the last measured week, and why.

import { fill, h } from "../lib/dom.js";
import { count, percent } from "../lib/numbers.js";
import { duration, SLOT, when } from "../lib/time.js";
import { button } from "../parts/controls.js";
import { card, empty } from "../parts/states.js";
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
    show({ flow: { measured, timezone } }) {
      const points = measured.slice(
        Math.max(
          0,
          measured.findIndex((point) => point.flow !== null),
        ),
      );
      const used = points.filter((point) => !point.flag).length;
      fill(
        about,
        `${percent((100 * used) / points.length, 1)} of the last measured week is used. Readings are never changed.`,
      );
      fill(
        list,
        Object.entries(runsByFlag(points)).map(([flag, runs]) => entry(flag, runs, timezone)),
      );
      fill(message, used === points.length && empty("Nothing was left out."));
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
