// Where alerts are sent, and what has not got there.

import { call, get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, fixed } from "../lib/numbers.js";
import { isAdmin } from "../lib/session.js";
import { age, ago, duration, MINUTE } from "../lib/time.js";
import { loadZoneNames } from "../overview/data.js";
import { button } from "../parts/controls.js";
import { ask, openDialog } from "../parts/dialog.js";
import { card, chip, empty, failure, loading, notice } from "../parts/states.js";
import { zoneNames } from "../parts/zone-picker.js";
import { channelPath, editChannel } from "./form.js";

export function channelsPage() {
  const cards = h(".stack");
  const add = button("Add a channel", () => editChannel(zones), { id: "add", symbol: "plus" });
  const about = h("p.quiet", "Alerts reach people and programs through these.");
  let zones, channels;

  // A card that looks the same is kept through a refresh, so its channel is looked up afresh.
  const change = (name) =>
    editChannel(
      zones,
      channels.find(({ id }) => id === name),
    );

  return {
    node: h(".stack", h("header.heading", h("div", h("h1", "Channels"), about), add), cards),
    title: "Channels",
    async load(counts) {
      if (zones?.length !== counts.zones) zones = await loadZoneNames();
      return isAdmin() ? Promise.all((await get("channels")).channels.map(withMessages)) : [];
    },
    show(loaded) {
      channels = loaded;
      add.hidden = !isAdmin();
      const none = isAdmin()
        ? "There is no channel yet, so alerts show only on this dashboard."
        : "Only an admin can see the channels.";
      fill(
        cards,
        channels.map((channel) => channelCard(channel, change)),
        !channels.length && h(".card", empty(none)),
      );
    },
  };
}

async function withMessages(channel) {
  if (!channel.waiting && !channel.given_up) return { ...channel, messages: [] };
  return { ...channel, ...(await get(channelPath(channel.id, "/messages"))) };
}

function channelCard(channel, change) {
  const { id, target, zones, endings, waiting, given_up, last_delivered, problem, messages } =
    channel;
  const act = (label, action) => button(label, () => action(id), { id: `${label}-${id}` });
  const about = [
    target,
    zoneNames(zones),
    endings && "also endings",
    last_delivered ? `last delivered ${ago(last_delivered)}` : "no alert delivered yet",
  ];
  return card(
    id,
    about.filter(Boolean).join(" · "),
    h(".actions", act("Test", test), act("Change", change), act("Delete", remove)),
    problem &&
      notice({ tone: "warning", symbol: "alert", title: "The last attempt failed", text: problem }),
    messages.length > 0 && [
      h(
        ".row",
        h("h3", `${count(waiting, "message")} waiting, ${fixed(given_up)} given up`),
        h(".actions", act("Try again", retry), given_up > 0 && act("Clear given up", clear)),
      ),
      h("ul.lines", { tabindex: 0, "aria-label": "Undelivered" }, messages.map(messageLine)),
    ],
  );
}

function messageLine({ title, state, attempts, problem, next_attempt, given_up }) {
  const wait = duration(Math.max(-age(next_attempt), MINUTE));
  const chips = {
    waiting: { tone: "warning", label: `Next attempt within ${wait}` },
    muted: { tone: "calm", symbol: "muted", label: `Held by a mute for ${wait}` },
    given_up: { tone: "danger", label: `Given up ${ago(given_up)}` },
  };
  const tries = attempts > 0 && h("span.quiet", ` · ${count(attempts, "attempt")}`);
  return h("li", h(".words", h("strong", title), tries, h("p", problem)), chip(chips[state]));
}

async function test(name) {
  const result = h("div", { role: "status" }, loading("Sending a test message…"));
  openDialog(`Test ${name}`, result);
  try {
    const { problem } = await call("POST", channelPath(name, "/test"));
    fill(
      result,
      problem
        ? failure(problem)
        : notice({ tone: "good", text: "The test message was delivered." }),
    );
  } catch (error) {
    fill(result, failure(error.message));
  }
}

function retry(name) {
  ask(`Try ${name} again?`, {
    fields: h("p", "What waits or was given up is sent now, to those who do not have it yet."),
    action: "Send",
    submit: () => call("POST", channelPath(name, "/retry")),
  });
}

function clear(name) {
  ask("Clear what was given up?", {
    fields: h("p", "These messages can then no longer be sent. Their alerts stay."),
    action: "Clear",
    submit: () => call("DELETE", channelPath(name, "/given-up")),
  });
}

function remove(name) {
  ask(`Delete ${name}?`, {
    fields: h("p", "No more alerts are sent through it, and what waits for it is dropped."),
    action: "Delete",
    look: "primary.risky",
    submit: () => call("DELETE", channelPath(name)),
  });
}
