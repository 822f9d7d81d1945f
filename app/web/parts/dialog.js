// Forms and dialogs. They stand outside what a refresh redraws, so what is typed stays.

import { fill, h } from "../lib/dom.js";
import { changed } from "../lib/news.js";
import { button, iconButton } from "./controls.js";
import { failure } from "./states.js";

export function openDialog(title, ...body) {
  const close = iconButton("Close", "close", () => dialog.close());
  const opener = document.activeElement.id; // a refresh may replace the button meanwhile
  const onclose = () => {
    dialog.remove();
    document.getElementById(opener)?.focus();
  };
  const dialog = h("dialog", { "aria-label": title, onclose }, h("h2", title), body, close);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** A form that gives its values to `submit`, and shows the reason if that fails. */
export function form({ fields, action, look = "primary", others, submit }) {
  const problem = h("div", { role: "alert" });
  const footer = h("footer", others, h(`button.${look}`, action));
  const node = h("form", { onsubmit }, fields, problem, footer);

  async function onsubmit(event) {
    event.preventDefault();
    if (node.ariaBusy) return;
    node.ariaBusy = "true";
    fill(problem);
    try {
      await submit(Object.fromEntries(new FormData(node)));
    } catch (error) {
      fill(problem, failure(error.message));
    }
    node.ariaBusy = null;
  }
  return node;
}

/** A form in a dialog, which closes and refreshes the page once `submit` has succeeded. */
export function ask(title, { submit, others, ...parts }) {
  const dialog = openDialog(
    title,
    form({
      ...parts,
      others: [others, button("Cancel", () => dialog.close())],
      async submit(values) {
        await submit(values);
        dialog.close();
        changed();
      },
    }),
  );
  return dialog;
}
