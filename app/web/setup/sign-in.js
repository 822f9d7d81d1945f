// Signing in with an API key.

import { h } from "../lib/dom.js";
import { keepKey } from "../lib/session.js";
import { checkbox, field } from "../parts/controls.js";
import { form } from "../parts/dialog.js";
import { failure } from "../parts/states.js";

export function signInPage(reason, proceed) {
  const input = h("input", { type: "password", name: "key", required: true, autocomplete: "off" });
  const hint = [
    "The service printed an admin key at its first start. ",
    h("code", "diurnal key create"),
    " makes others.",
  ];
  return h(
    "section.card.narrow",
    h("h1", "Sign in"),
    form({
      fields: [
        field("Key", input, hint),
        checkbox("Stay signed in on this device", "lasting"),
        reason && h("div", { role: "alert" }, failure(reason)),
      ],
      action: "Sign in",
      submit({ key, lasting }) {
        keepKey(key.trim(), Boolean(lasting));
        proceed();
      },
    }),
  );
}
