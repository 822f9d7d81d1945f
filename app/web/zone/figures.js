// A zone's main numbers.

import { amount, NONE, number, percent, signed, unitName } from "../lib/numbers.js";
import { ago, day, when } from "../lib/time.js";
import { deviation, isLate } from "../overview/status.js";
import { figure } from "../parts/states.js";

export function figures({ zone, summary, flow, profile }) {
  const last = flow.measured.findLast((point) => point.flow !== null);
  const newest = summary.newest_reading ?? last?.time;
  const lastIfCurrent = isLate(last?.time) ? null : last.flow;
  const current = isLate(newest) ? null : (summary.flow ?? lastIfCurrent);
  const off = deviation(summary);
  const volumes = (flow.historic ? ["First day", "Second day"] : ["Today", "Tomorrow"]).map(
    (label, place) => {
      const { volume, date, holiday } = profile.days?.[place] ?? {};
      return figure(label, number(volume), date && "m³", date && (holiday ?? day(date)));
    },
  );
  return [
    !flow.historic && [
      figure(
        "Flow now",
        number(current),
        current !== null && unitName(zone.unit),
        current === null && "No current reading",
      ),
      figure(
        "Against forecast",
        signed(percent(off)),
        null,
        off !== null && `${amount(summary.expected, zone.unit)} expected`,
      ),
    ],
    volumes,
    summary.error === null && flow.model
      ? figure(
          "Forecast error",
          percent(flow.model.holdout.error, 1),
          null,
          "On days held out of training",
        )
      : figure("Forecast error", percent(summary.error, 1), null, "Last week, a day ahead"),
    figure(
      "Newest reading",
      newest ? ago(newest) : NONE,
      null,
      newest && when(newest, zone.timezone),
    ),
  ];
}
