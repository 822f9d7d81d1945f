// The bar on every page: alerts anywhere, and whether the figures are current.

import { fill, h } from "../lib/dom.js";
import { count } from "../lib/numbers.js";
import { switchTheme } from "../lib/theme.js";
import { age, duration, MINUTE, now } from "../lib/time.js";
import { button, iconButton } from "./controls.js";
import { chip, notice } from "./states.js";

const slot = (id) => document.getElementById(id);
let refreshed = null;

/** Without `signOut`, nobody is signed in. */
export function showAccount(signOut) {
  fill(
    slot("account"),
    iconButton("Switch between light and dark", "theme", switchTheme),
    signOut && button("Sign out", signOut, { look: "bare" }),
  );
  if (signOut) return;
  showFresh("Sign in", {});
  fill(slot("updated"));
  refreshed = null;
}

export function showFresh(title, { zones, unchecked, new_alerts: waiting = 0 }) {
  const label = count(waiting, "new alert");
  refreshed = now();
  document.title = `${waiting ? `(${waiting}) ` : ""}${title} · Diurnal`;
  document.body.classList.remove("outdated");
  fill(slot("tally"), waiting > 0 && h("a", { href: "#" }, chip({ tone: "danger", label })));
  const blind = zones > 0 && unchecked === zones;
  const warning = chip({ tone: "warning", symbol: "offline", label: "Not checking" });
  fill(slot("updated"), blind ? h("a", { href: "#" }, warning) : h("span.live", "Live"));
  fill(slot("outage"));
}

export function showOutage(error, retry) {
  const old =
    refreshed &&
    `What you see is ${duration(Math.max(age(refreshed), MINUTE))} old, and new alerts will not show. `;
  document.title = "Not live · Diurnal";
  document.body.classList.add("outdated");
  fill(slot("updated"), chip({ tone: "warning", symbol: "offline", label: "Not live" }));
  fill(
    slot("outage"),
    notice({
      tone: "warning",
      symbol: "offline",
      title: error.message,
      text: [old, "This page keeps trying."],
      actions: button("Try now", retry, { id: "retry" }),
    }),
  );
}
