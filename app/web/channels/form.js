// Setting a channel up, and changing one. Its address and secret are never shown again.

import { call, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { checkbox, field, select } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";
import { zonePicker } from "../parts/zone-picker.js";

export const channelPath = (name, rest = "") => `channels/${encodeURIComponent(name)}${rest}`;

const SECURITY = [
  ["starttls", "STARTTLS, port 587"],
  ["ssl", "TLS, port 465"],
  ["insecure", "None, port 25"],
];

const input = (name, attributes) =>
  h("input", { name, required: true, autocomplete: "off", ...attributes });

// Each has the fields to fill in, and makes a channel's settings of their values.
const DESTINATIONS = {
  mail: {
    label: "E-mail",
    fields: () => [
      field("To", input("to"), "One address, or several with commas between them."),
      field("From", input("from", { type: "email" })),
      h(
        ".pair",
        field("Mail server", input("server"), "As smtp.example.org, or with :PORT."),
        field("Security", select("mode", SECURITY)),
        field("User", input("user", { required: false })),
        field(
          "Password",
          input("password", { required: false, type: "password", autocomplete: "new-password" }),
        ),
      ),
    ],
    settings: (values) => ({ kind: "apprise", url: mailUrl(values) }),
  },
  chat: {
    label: "Chat or another service",
    fields: () =>
      field("URL", input("url"), [
        "A bot's URL from Slack, Discord, DingTalk, Feishu or WeCom, or any ",
        h("a", { href: "https://github.com/caronc/apprise", target: "_blank" }, "Apprise URL"),
        ".",
      ]),
    settings: ({ url }) => ({ kind: "apprise", url: url.trim() }),
  },
  webhook: {
    label: "Webhook, for a program",
    fields: () => [
      field("URL", input("url", { type: "url" })),
      field(
        "Secret",
        input("secret", { minlength: 16 }),
        "16 characters or more. Each message is signed with it.",
      ),
    ],
    settings: ({ url, secret }) => ({ kind: "webhook", url, secret }),
  },
};

function mailUrl({ to, from, server, mode, user, password }) {
  const addresses = to.split(/[\s,;，；]+/).filter(Boolean);
  const wrong = addresses.find((address) => !/^[^@<>]+@[^@<>]+\.[^@<>]+$/.test(address));
  if (wrong) throw new Error(`“${wrong}” is not an e-mail address.`);
  const [, smtp] = server.trim().match(/^([\w.-]+)(:\d+)?$/) ?? [];
  if (!smtp) throw new Error("The mail server must be like smtp.example.org or 10.0.0.5:2525.");
  // With `smtp`, Apprise takes the server as it is given, and guesses nothing from its name.
  const query = Object.entries({ smtp, mode, from, to: addresses.join(","), user, pass: password })
    .filter(([, value]) => value)
    .map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
  return `mailto://${server.trim()}?${query.join("&")}`;
}

/** Without a `channel`, it adds one. */
export function editChannel(zones, channel) {
  const options = Object.entries(DESTINATIONS).map(([name, { label }]) => [name, label]);
  const kept = channel ? [["kept", `${channel.target}, as it is`]] : [];
  const [destination, details] = [select("destination", [...kept, ...options]), h(".stack")];
  const picker = zonePicker(zones, channel?.zones);
  destination.onchange = () =>
    details.replaceChildren(...[DESTINATIONS[destination.value]?.fields() ?? []].flat());
  destination.onchange();

  async function submit(values) {
    const subscription = { zones: picker.value(), endings: Boolean(values.endings) };
    const path = channelPath(channel?.id ?? (await unused(values.name.trim())));
    const settings = DESTINATIONS[values.destination]?.settings(values);
    await call(settings ? "PUT" : "PATCH", path, { json: { ...settings, ...subscription } });
  }

  ask(channel ? `Change ${channel.id}` : "Add a channel", {
    fields: [
      !channel && field("Name", input("name", { placeholder: "on-call", pattern: ".*[^\\s.].*" })),
      field("Send to", destination),
      details,
      picker.node,
      checkbox("Also tell when an alert ends", "endings", channel?.endings),
    ],
    action: channel ? "Save" : "Add",
    submit,
  });
}

async function unused(name) {
  const { channels } = await get("channels");
  if (channels.some(({ id }) => id === name)) throw new Error(`A channel named ${name} exists.`);
  return name;
}
