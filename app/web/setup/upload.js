// From a file to a forecast: store it, settle which meters it feeds, and train at once.

import { call, get, zonePath } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { changed } from "../lib/news.js";
import { number } from "../lib/numbers.js";
import { button } from "../parts/controls.js";
import { form, openDialog } from "../parts/dialog.js";
import { failure, loading, notice } from "../parts/states.js";
import { dropTarget } from "./drop.js";
import { forThisPage, optionAskedFor, optionFields, receiptNotices } from "./file-options.js";
import { meterForm } from "./meters.js";

export function addReadings(name, dropped) {
  const [done, step] = [h(".stack.tight", { role: "status" }), h(".stack.tight")];
  const dialog = openDialog(`Add readings to ${name}`, done, step);
  dialog.addEventListener("close", changed);
  const another = () => button("Another file", choose, { look: "bare" });

  function show(...content) {
    step.replaceChildren(...content.flat().filter(Boolean));
    step.querySelector(".primary, input")?.focus();
  }

  function choose() {
    fill(done);
    show(dropTarget(begin));
  }

  async function begin(file) {
    show(loading(`Reading ${file.name}…`));
    try {
      const [zone, { meters }] = await Promise.all([get(zonePath(name)), get("meters")]);
      const own = meters.filter((meter) => Object.hasOwn(zone.meters, meter.id));
      // A lone column is the zone's whatever its heading: two zones' exports may share one.
      const meter = own.length === 1 ? own[0].id : "";
      const options = { meter, timezone: own[0].timezone ?? zone.timezone };
      const job = { zone, file, known: new Set(meters.map((meter) => meter.id)) };
      const { points } = await get(zonePath(name, "/demand"));
      job.fed = points.some((point) => point.flow !== null);
      // Stored readings could be replaced, so the user first sees where the file goes.
      if (job.fed) askOptions(job, options, { action: "Load the file" });
      else await store(job, options);
    } catch (error) {
      show(failure(error.message), h("footer", another()));
    }
  }

  function askOptions(job, options, { action = "Try again", problem, others }) {
    const fields = [
      h("p", h("strong", job.file.name)),
      problem && failure(forThisPage(problem)),
      optionFields(job.zone, options),
    ];
    const node = form({
      fields,
      action,
      others: [another(), others],
      submit: (values) => store(job, values),
    });
    show(node);
    const wanted = node.elements[optionAskedFor(problem ?? "")];
    wanted?.setAttribute("aria-invalid", "true");
    wanted?.focus();
  }

  async function store(job, options) {
    fill(done);
    show(loading(`Reading ${job.file.name}…`));
    let receipt;
    try {
      receipt = await call("POST", "readings", { query: options, body: job.file });
    } catch (error) {
      const namesItsOwn = options.meter && optionAskedFor(error.message) === "meter";
      return namesItsOwn
        ? store(job, { ...options, meter: "" })
        : askOptions(job, options, { problem: error.message });
    }
    fill(done, receiptNotices(receipt));
    if (!receipt.accepted)
      return askOptions(job, options, {
        problem: !receipt.rejected_count && "The file holds no readings.",
      });
    const { meters = [] } = options.meter ? {} : await get("meters").catch(() => ({}));
    const added = meters.map((meter) => meter.id).filter((id) => !job.known.has(id));
    const redo =
      receipt.rejected_count > 0 &&
      button("Change how it is read", () => askOptions(job, options, {}));
    if (added.length || (meters.length && !job.fed)) askMeters(job, meters, added, redo);
    else await train(redo);
  }

  function askMeters({ zone, fed }, meters, added, redo) {
    // A new zone's meter is a mere namesake, which this file has not fed.
    const shares = Object.fromEntries(
      Object.entries(zone.meters).filter(([id]) => fed || id !== name),
    );
    const { fields, action, submit } = meterForm(zone, meters, shares, added);
    const question = h("h3", `The file names its own meters. Which of them supply ${name}?`);
    show(
      form({
        fields: [question, fields],
        action,
        others: redo,
        submit: () => submit().then(() => train()),
      }),
    );
  }

  async function train(redo) {
    show(loading("Cleaning the readings and training a model…"));
    try {
      const report = await call("POST", zonePath(name, "/train"), { query: { wait: true } });
      const title = report.accepted
        ? `Trained on ${number(report.days)} days`
        : "The model in use stays";
      const finish = button("See the forecast", () => dialog.close(), { look: "primary" });
      show(
        notice({ tone: report.accepted ? "good" : "calm", title, text: report.reason }),
        h("footer", another(), redo, finish),
      );
    } catch (error) {
      show(
        notice({ tone: "calm", title: "No forecast yet", text: error.message }),
        h(
          "footer",
          another(),
          redo,
          button("Train again", () => train(redo)),
        ),
      );
    }
  }

  if (dropped) begin(dropped);
  else choose();
}
