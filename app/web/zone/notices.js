// What must be read before a zone's figures: standing alerts, and what limits the forecast.

import { extendMute, unmute } from "../alerts/actions.js";
import { standing } from "../alerts/kinds.js";
import { alertBanner } from "../alerts/views.js";
import { call, zonePath } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { changed } from "../lib/news.js";
import { mayOperate } from "../lib/session.js";
import { ago, day, when } from "../lib/time.js";
import { isMuted } from "../overview/status.js";
import { button } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";
import { notice } from "../parts/states.js";

export function notices({ zone, summary, flow, alerts }) {
  const { training_problem, weather_problem } = zone.state;
  const { stale, sound, newest_reading, problem } = flow.series;
  const untrained = flow.measured.length > 0 && !flow.forecast.length;
  const trainButton = mayOperate() && button("Train now", () => train(zone), { id: "train" });
  return [
    standing(alerts).map((alert) => alertBanner(summary, alert)),
    flow.demand.problem &&
      notice({
        tone: "danger",
        title: "The measured flow could not be loaded",
        text: flow.demand.problem,
        actions: button("Try again", changed, { id: "reload" }),
      }),
    isMuted(summary) &&
      notice({
        tone: "calm",
        symbol: "muted",
        title: `Muted until ${when(summary.muted_until, zone.timezone)}`,
        text: "Alerts show here, and are sent only if they outlast the mute.",
        actions: mayOperate() && [
          button("Extend", () => extendMute(summary), { id: "extend" }),
          button("Unmute", () => unmute(zone), { id: "unmute" }),
        ],
      }),
    summary.unchecked &&
      flow.forecast.length > 0 &&
      !flow.historic &&
      notice({
        tone: "warning",
        symbol: "offline",
        title: "This zone is not being checked for bursts",
        text: summary.unchecked.detail,
      }),
    flow.historic &&
      notice({
        tone: "calm",
        title: `This forecast is for the week after the readings end, on ${day(newest_reading, zone.timezone)}`,
        text: "They are too old for a forecast of this week. Add newer ones, and it moves up to today.",
      }),
    stale &&
      notice({
        tone: "warning",
        title: `The last usable reading came ${ago(newest_reading)}`,
        text: "A meter has been silent or stuck since then, so the forecast is of the usual demand.",
      }),
    sound === false &&
      notice({
        tone: "warning",
        symbol: "alert",
        title: "Do not rely on this forecast: its model failed validation",
        text: flow.model?.reason,
      }),
    (untrained || (training_problem && flow.forecast.length > 0)) &&
      notice({
        tone: "calm",
        title: untrained
          ? "No forecast yet"
          : "The last training failed, so an older model is in use",
        text:
          training_problem ?? problem ?? "The zone has readings, and has not been trained on them.",
        actions: trainButton,
      }),
    summary.problem &&
      sound !== false &&
      summary.today !== null &&
      summary.problem !== training_problem &&
      notice({ tone: "warning", symbol: "alert", text: summary.problem }),
    weather_problem &&
      notice({ tone: "calm", title: "The weather could not be fetched", text: weather_problem }),
  ];
}

function train(zone) {
  ask(`Train ${zone.id}`, {
    fields: h("p", "A new model learns from the zone's readings. It takes a few seconds."),
    action: "Train",
    submit: () => call("POST", zonePath(zone.id, "/train"), { query: { wait: true } }),
  });
}
