// The files that were loaded and the deletions of readings, and undoing them.

import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, fixed } from "../lib/numbers.js";
import { isAdmin } from "../lib/session.js";
import { ago } from "../lib/time.js";
import { button } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";
import { notice } from "../parts/states.js";

const NAMED = 5;

export const undoImport = (id) => call("DELETE", `imports/${id}`);

export const undoneNotice = ({ removed, restored, kept }) =>
  notice({
    tone: "good",
    title: "Undone",
    text: [
      `${count(removed, "reading")} removed, ${fixed(restored)} restored.`,
      kept > 0 && ` ${fixed(kept)} were written again or deleted since, and stay so.`,
    ],
  });

export const titleOf = ({ kind, file, id }) =>
  kind === "deletion" ? "A deletion" : (file ?? `File ${id}`);

function extentOf({ meters }) {
  const total = (name) => meters.reduce((sum, one) => sum + one[name], 0);
  const names = meters.slice(0, NAMED).map((one) => one.meter);
  if (meters.length > NAMED) names.push(`${fixed(meters.length - NAMED)} more`);
  const replaced = total("replaced") ? `, replacing ${fixed(total("replaced"))}` : "";
  return `${count(total("count"), "reading")} of ${new Intl.ListFormat("en").format(names)}${replaced}`;
}

/** `onundone` gets the notice of what an undo did. */
export function importRow(one, onundone) {
  const confirm = () =>
    ask(one.kind === "deletion" ? "Undo the deletion?" : `Undo ${titleOf(one)}?`, {
      fields: [
        h("p", `${extentOf(one)}.`),
        h(
          "p",
          one.kind === "deletion"
            ? "They come back."
            : "What it added goes, and what it replaced comes back.",
          " What was written since stays.",
        ),
      ],
      action: "Undo it",
      submit: async () => onundone(undoneNotice(await undoImport(one.id))),
    });
  const sender = one.key ? `the key ${one.key}` : "the command line";
  return h(
    "li.row",
    h(
      "div",
      h("strong", titleOf(one)),
      h("p.quiet", `${extentOf(one)} · ${ago(one.created)}, by ${sender}`),
    ),
    isAdmin() && button("Undo", confirm, { id: `undo-${one.id}` }),
  );
}
