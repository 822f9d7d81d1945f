// The alerts that have ended.

import { alertButtons } from "../alerts/actions.js";
import { spanOf } from "../alerts/kinds.js";
import { chooseSensitivity } from "../alerts/sensitivity.js";
import { alertLine } from "../alerts/views.js";
import { fill, h } from "../lib/dom.js";
import { now } from "../lib/time.js";
import { button } from "../parts/controls.js";
import { card, empty } from "../parts/states.js";

export function historyCard(flowCard) {
  const [list, message] = [h("ul.lines"), h("div")];
  let data;
  const tune = () => chooseSensitivity(data.zone, data.flow.measured.at(-1)?.time ?? now());

  function entry(alert) {
    const [began, ended] = spanOf(alert);
    const reveal = () => flowCard.reveal(began, ended);
    return alertLine(data.zone, alert, [
      button("Show", reveal, { id: `show-${alert.id}`, look: "bare" }),
      alertButtons(data.zone, alert),
    ]);
  }

  return {
    node: card("Past alerts", "Of the last four weeks", button("Sensitivity", tune), list, message),
    show(fresh) {
      data = fresh;
      const past = data.alerts.filter((alert) => alert.ended);
      fill(list, past.map(entry));
      fill(message, !past.length && empty("No alert has ended in that time."));
    },
  };
}
