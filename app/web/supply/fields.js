// What the forms of reservoirs, outages and tariffs share.

import { pageLink } from "../lib/address.js";
import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { button, field, iconButton } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";

export const numberInput = (name, value, attributes) =>
  h("input", { name, value, type: "number", step: "any", required: true, ...attributes });

export const optionalNumber = (text) => (text === "" ? null : Number(text));

export const nameField = () =>
  field("Name", h("input", { name: "name", required: true, autocomplete: "off" }));

/** A PUT would replace the settings of one that has the name already. */
export function newName(typed, existing) {
  const name = typed.trim();
  if (/^\.{0,2}$|\//.test(name)) throw new Error("Give it a name, without a slash.");
  if (existing.some(({ id }) => id === name)) throw new Error(`There is already a ${name}.`);
  return name;
}

/** Rows that can be added and removed. `read()` gives each one's item, and what was typed in it. */
export function rowList(noun, items, fieldsOf) {
  const [list, itemOf] = [h("ul"), new Map()];
  function add(item) {
    const remove = iconButton(`Remove this ${noun}`, "close", () => row.remove());
    const row = h("li", fieldsOf(item), remove);
    itemOf.set(row, item);
    list.append(row);
  }
  function typedIn(row) {
    const controls = [...row.querySelectorAll("[name]")];
    const valueOf = ({ type, checked, value }) => (type === "checkbox" ? checked : value);
    return Object.fromEntries(controls.map((control) => [control.name, valueOf(control)]));
  }
  items.forEach(add);
  const adding = button(`Add ${noun}`, () => add({}), { symbol: "plus" });
  return {
    node: h(".row-list", list, adding),
    read: () => [...list.children].map((row) => [itemOf.get(row), typedIn(row)]),
  };
}

export function deleteButton(name, path, consequence) {
  const confirm = ({ target }) => {
    target.closest("dialog").close();
    ask(`Delete ${name}?`, {
      fields: h("p", consequence),
      action: "Delete",
      look: "primary.risky",
      async submit() {
        await call("DELETE", path);
        location.hash = pageLink("supply");
      },
    });
  };
  return button("Delete", confirm, { look: "bare.risky" });
}
