// Ways of saying how things stand. A tone is "good", "calm", "warning" or "danger".

import { h } from "../lib/dom.js";
import { icon } from "./icons.js";

const SYMBOLS = { good: "check", calm: "info", warning: "clock", danger: "alert" };

export const chip = ({ tone, label, symbol = SYMBOLS[tone] }) =>
  h(`span.chip.${tone}`, icon(symbol), label);

export const notice = ({ tone, title, symbol = SYMBOLS[tone], text, actions }) =>
  h(
    `.notice.${tone}`,
    icon(symbol),
    h(".words", title && h("strong", title), text && h("div", text)),
    actions && h(".actions", actions),
  );

export const failure = (text) => notice({ tone: "danger", text });
export const empty = (text) => h("p.empty", text);
export const loading = (text) => h("p.loading", { role: "status" }, text);

/** A labelled number, as one entry of a <dl>. */
export const figure = (label, value, unit, note) =>
  h(
    ".figure",
    h("dt", label),
    h("dd", h("b", value), unit && ` ${unit}`),
    note && h("dd.note", note),
  );

export const card = (title, about, tools, ...body) =>
  h(
    "section.card",
    { "aria-label": title },
    h("header", h("div", h("h2", title), about && h("p.quiet", about)), tools),
    body,
  );
