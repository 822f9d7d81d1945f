// Buttons and form fields.

import { h } from "../lib/dom.js";
import { icon } from "./icons.js";

export const button = (label, onclick, { id, symbol, look = "plain" } = {}) =>
  h(`button.${look}`, { type: "button", id, onclick }, symbol && icon(symbol), label);

export const iconButton = (label, symbol, onclick) =>
  h("button.square", { type: "button", "aria-label": label, title: label, onclick }, icon(symbol));

export const field = (label, control, hint) =>
  h(".field", h("label", h("span", label), control), hint && h("small", hint));

export const checkbox = (label, name, checked) =>
  h("label.checkbox", h("input", { type: "checkbox", name, checked }), label);

/** `options` is a list of [value, label]. */
export const select = (name, options, chosen) =>
  h(
    "select",
    { name },
    options.map(([value, label]) => {
      const option = h("option", { selected: value === chosen }, label);
      option.value = value;
      return option;
    }),
  );

/** A text field that suggests values, and takes others too. */
export function suggesting(name, values, attributes) {
  const list = `${name}-suggestions`;
  const options = values.map((value) => h("option", { value }));
  return [
    h("input", { name, list, autocomplete: "off", ...attributes }),
    h("datalist", { id: list }, options),
  ];
}

/** A row of buttons of which at most one is pressed. `onchoose` gets its place. */
export const choices = (name, labels, chosen, onchoose) =>
  h(
    ".choices",
    { role: "group", "aria-label": name },
    labels.map((label, place) =>
      h(
        "button",
        {
          type: "button",
          id: `${name}-${place}`.replaceAll(" ", "-"),
          "aria-pressed": String(place === chosen),
          onclick: () => onchoose(place),
        },
        label,
      ),
    ),
  );
