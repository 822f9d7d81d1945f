// The keys that may use the service: making one, and revoking one.

import { call, get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count } from "../lib/numbers.js";
import { isAdmin } from "../lib/session.js";
import { day } from "../lib/time.js";
import { loadZoneNames } from "../overview/data.js";
import { button, field, select } from "../parts/controls.js";
import { ask, openDialog } from "../parts/dialog.js";
import { chip, empty, notice } from "../parts/states.js";
import { zoneNames, zonePicker } from "../parts/zone-picker.js";

const ROLES = {
  read: "Read: sees everything, for a wall or a report",
  operate: "Operate: also handles alerts and trains",
  write: "Write: only posts data, for a gateway",
  admin: "Admin: everything, in all zones",
};

export function keysPage() {
  const [total, list, rest] = [h("p.quiet"), h("ul.lines.all"), h("div")];
  const revokedList = h("ul.lines");
  const revokedFold = h("details", h("summary", "Revoked keys"), revokedList);
  const add = button("Make a key", () => makeKey(zones), { id: "make-key", symbol: "plus" });
  let zones;
  return {
    node: h(
      ".stack",
      h("header.heading", h("div", h("h1", "Keys"), total), add),
      h("section.card", { "aria-label": "Keys" }, list, rest, revokedFold),
    ),
    title: "Keys",
    async load(counts) {
      if (zones?.length !== counts.zones) zones = await loadZoneNames();
      if (!isAdmin()) return { keys: [] };
      const [{ keys }, own] = await Promise.all([get("keys"), get("key")]);
      return { keys, own };
    },
    show({ keys, own }) {
      const valid = keys.filter((key) => !key.revoked);
      const revoked = keys.filter((key) => key.revoked);
      add.hidden = !own;
      revokedFold.hidden = !revoked.length;
      fill(total, own && `${count(valid.length, "key")} · You are signed in as ${own.name}`);
      fill(
        list,
        valid.map((key) => line(key, key.name === own.name)),
      );
      fill(
        revokedList,
        revoked.map((key) => line(key)),
      );
      const none = own
        ? "Give each gateway, person and program a key of its own."
        : "Only an admin can see the keys.";
      fill(rest, !valid.length && empty(none));
    },
  };
}

function line(key, own) {
  const dates = `made ${day(key.created)}${key.revoked ? `, revoked ${day(key.revoked)}` : ""}`;
  return h(
    "li",
    h(
      ".words",
      h("strong", key.name),
      h("span.quiet", ` · ${dates}`),
      h("p", `${ROLES[key.role].split(":")[0]} · ${zoneNames(key.zones)}`),
    ),
    own
      ? chip({ tone: "calm", label: "Your key: another admin key can revoke it" })
      : !key.revoked && button("Revoke", () => revoke(key), { id: `revoke-${key.name}` }),
  );
}

function makeKey(zones) {
  const [role, picker] = [select("role", Object.entries(ROLES)), zonePicker(zones)];
  role.onchange = () => (picker.node.hidden = role.value === "admin");
  const name = h("input", { name: "name", required: true, autocomplete: "off" });
  ask("Make a key", {
    fields: [
      field("Name", name, "Who or what holds it. Notes on alerts are signed with it."),
      field("Role", role),
      picker.node,
    ],
    action: "Make",
    async submit(values) {
      const json = { ...values, zones: picker.node.hidden ? null : picker.value() };
      showSecret(await call("POST", "keys", { json }));
    },
  });
}

function showSecret({ name, secret }) {
  const text = h("input.secret", { value: secret, readonly: true, onfocus: () => text.select() });
  // Browsers offer the clipboard only over HTTPS.
  const copy =
    navigator.clipboard &&
    button("Copy", () => navigator.clipboard.writeText(secret).then(() => fill(copy, "Copied")));
  const dialog = openDialog(
    `The key of ${name}`,
    notice({ tone: "warning", symbol: "alert", text: "Copy it now. It cannot be shown again." }),
    field("Key", text),
    h(
      "footer",
      copy,
      button("Done", () => dialog.close(), { look: "primary" }),
    ),
  );
}

function revoke({ name, role }) {
  const loss = role === "write" ? "can post no more readings" : "is signed out";
  ask(`Revoke ${name}?`, {
    fields: h("p", `It stops working at once: whatever holds it ${loss}. This cannot be undone.`),
    action: "Revoke",
    look: "primary.risky",
    submit: () => call("DELETE", "keys", { query: { name } }),
  });
}
