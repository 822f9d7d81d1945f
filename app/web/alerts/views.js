// An alert as a banner while it stands, and as a line in a list.

import { h } from "../lib/dom.js";
import { when } from "../lib/time.js";
import { notice } from "../parts/states.js";
import { alertButtons } from "./actions.js";
import { extent, kindOf, period } from "./kinds.js";

const remark = ({ acknowledged, burst, note }, timezone) =>
  acknowledged &&
  h(
    "p.remark",
    `Acknowledged ${when(acknowledged, timezone)}`,
    burst && " as a burst",
    note && [": ", h("q", note)],
  );

export const alertBanner = (zone, alert) =>
  notice({
    tone: alert.acknowledged ? "warning" : "danger",
    symbol: alert.acknowledged ? "seen" : "alert",
    title: `${kindOf(alert).label}: ${extent(alert, zone.unit)}`,
    text: [
      `${period(alert, zone.timezone)}. ${kindOf(alert).advice}`,
      remark(alert, zone.timezone),
    ],
    actions: alertButtons(zone, alert),
  });

export const alertLine = (zone, alert, actions) =>
  h(
    "li",
    h(
      ".words",
      h("strong", kindOf(alert).label),
      h("span.quiet", ` · ${period(alert, zone.timezone)}`),
      h("p", extent(alert, zone.unit)),
      remark(alert, zone.timezone),
    ),
    actions && h(".actions", actions),
  );
