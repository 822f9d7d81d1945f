// Many zones at once: download their spreadsheet, and apply an edited one after a preview.

import { call, saveFile } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { changed } from "../lib/news.js";
import { count } from "../lib/numbers.js";
import { button, field } from "../parts/controls.js";
import { form, openDialog } from "../parts/dialog.js";
import { failure, loading, notice } from "../parts/states.js";
import { dropTarget } from "./drop.js";
import { warning } from "./questions.js";

const ABOUT =
  "It has a row for each meter of each zone. Download it, edit it and drop it here. " +
  "You see what would change first, and zones that it does not name stay as they are.";

export function zoneSpreadsheet() {
  const step = h(".stack.tight");
  const dialog = openDialog("Spreadsheet of zones", step);
  const show = (...content) => step.replaceChildren(...content.flat().filter(Boolean));

  function choose(problem) {
    const save = () => download().catch((error) => choose(failure(error.message)));
    show(
      h("p.quiet", ABOUT),
      problem,
      dropTarget(preview, "Drop the spreadsheet here, or choose a file", "CSV or Excel"),
      h("footer", button("Download the spreadsheet", save)),
    );
  }

  async function preview(file, encoding) {
    show(loading(`Reading ${file.name}…`));
    const post = (dry_run) => call("POST", "zones", { body: file, query: { dry_run, encoding } });
    const others = button("Another file", () => choose(), { look: "bare" });
    let reply;
    try {
      reply = await post(true);
    } catch (error) {
      if (!error.message.includes("--encoding")) return choose(failure(error.message));
      const input = h("input", { name: "encoding", value: encoding ?? "cp1252" });
      const fields = field("Encoding", input, "The file is not UTF-8. Excel often saves cp1252.");
      const submit = (values) => preview(file, values.encoding);
      return show(form({ fields, action: "Try again", others, submit }));
    }
    const changes = [...reply.zones, ...reply.meters].filter(({ action }) => action !== "none");
    const ignored = reply.ignored.length > 0 && warning(`Not used: ${reply.ignored.join(", ")}.`);
    if (!changes.length)
      return choose([notice({ tone: "calm", text: "That file changes nothing." }), ignored]);
    const warnings = changes.flatMap(({ zone, meter, warnings }) =>
      warnings.map((text) => warning(`${zone ?? meter}: ${text}`)),
    );
    const fields = [
      h("h3", summary(reply)),
      warnings,
      ignored,
      h("ul.changes", changes.map(entry)),
    ];
    const submit = () => post(false).then(() => (dialog.close(), changed()));
    show(form({ fields, action: warnings.length ? "Apply anyway" : "Apply", others, submit }));
  }

  choose();
}

async function download() {
  await saveFile("zones.xlsx", "zones", { format: "xlsx" });
}

function summary({ zones }) {
  const among = (action) => zones.filter((zone) => zone.action === action).length;
  return `${count(among("create"), "new zone")}, ${among("change")} changed, ${among("none")} the same`;
}

function entry({ zone, meter, action, changes }) {
  const title = `${action === "create" ? "New " : "Changed "}${zone ? "zone" : "meter"} `;
  const line = (change) =>
    h(
      "p",
      h("span.quiet", `${change.field}: `),
      action === "change" && `${spelled(change.old)} → `,
      spelled(change.new),
    );
  return h("li", h("p", title, h("strong", zone ?? meter)), changes.map(line));
}

function spelled(value) {
  if (value === null || Array.isArray(value)) return value?.join(", ") || "none";
  if (typeof value !== "object") return String(value);
  const parts = Object.entries(value).filter(([, part]) => part !== null);
  return `(${parts.map(([key, part]) => `${key} ${spelled(part)}`).join(", ")})`;
}
