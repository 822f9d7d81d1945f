// From a file to a forecast: preview it, store it, settle which meters it feeds, and train at once.

import { call, get, zonePath } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { changed } from "../lib/news.js";
import { count, number } from "../lib/numbers.js";
import { undoImport, undoneNotice } from "../meters/imports.js";
import { button } from "../parts/controls.js";
import { form, openDialog } from "../parts/dialog.js";
import { failure, loading, notice } from "../parts/states.js";
import { destinationOf } from "./destination.js";
import { dropTarget } from "./drop.js";
import { forThisPage, optionFields, optionsOf } from "./file-options.js";
import { meterForm } from "./meters.js";
import { previewOf } from "./preview.js";

export function addReadings(name, dropped) {
  const [done, step] = [h(".stack.tight", { role: "status" }), h(".stack.tight")];
  const dialog = openDialog(`Add readings to ${name}`, done, step);
  dialog.addEventListener("close", changed);
  const another = () => button("Another file", () => choose(), { look: "bare" });
  const post = (file, query) => call("POST", "readings", { query, body: file });

  function show(...content) {
    step.replaceChildren(...content.flat().filter(Boolean));
    (step.querySelector(".primary") ?? step.querySelector("input"))?.focus({ preventScroll: true });
  }

  function choose(news) {
    fill(done, news);
    show(dropTarget(begin));
  }

  async function begin(file) {
    fill(done);
    show(loading(`Reading ${file.name}…`));
    try {
      const [zone, { meters }] = await Promise.all([get(zonePath(name)), get("meters")]);
      const own = meters.filter((meter) => Object.hasOwn(zone.meters, meter.id));
      const { timezone } = own.find((meter) => meter.state.last) ?? zone;
      await preview({ zone, own, file }, { timezone });
    } catch (error) {
      show(failure(error.message), h("footer", another()));
    }
  }

  /** Read the file and store nothing. The first reading that works settles where it may go. */
  async function preview(job, options) {
    show(loading(`Reading ${job.file.name}…`));
    let receipt;
    try {
      receipt = await post(job.file, { ...options, dry_run: true, chart: true });
    } catch (error) {
      if (error.document?.option !== "meter" || options.meter) {
        return askOptions(job, options, error);
      }
      job.unnamed = true;
      return preview(job, { ...options, meter: job.file.name.replace(/\.\w+$/, "") });
    }
    if (!job.destination && receipt.accepted) {
      job.destination = destinationOf(job, receipt.meters, options);
      if (job.destination.preset) return preview(job, { ...options, ...job.destination.preset });
    }
    const { fields, declare } = previewOf(job, receipt, options);
    const reread = button("Change how it is read", () => askOptions(job, options));
    const where = job.destination?.field((choice) => preview(job, { ...options, ...choice }));
    if (!receipt.accepted) return show(fields, h("footer", another(), reread));
    show(
      form({
        fields: [fields[0], where, fields.slice(1)],
        action: "Load the file",
        others: [another(), reread],
        async submit({ replace }) {
          const query = { ...options, file: job.file.name, replace: String(Boolean(replace)) };
          await loaded(job, await post(job.file, query), declare);
        },
      }),
    );
  }

  function askOptions(job, options, problem) {
    const { doubt, option, choices } = problem?.document ?? {};
    const headers =
      option?.endsWith("columns") && choices.length > 0 && ` Choose among: ${choices.join("; ")}`;
    const node = form({
      fields: [
        h("p", h("strong", job.file.name)),
        problem && failure(doubt ? [doubt, headers] : forThisPage(problem.message)),
        optionFields(job.zone, options, { [option]: choices }),
      ],
      action: "Read it again",
      others: another(),
      submit(values) {
        const answers = optionsOf(values);
        const edited = (field) => String(answers[field]) !== String(options[field] ?? "");
        // Other columns are other meters, and a name that the user typed needs no question.
        job.named ||= edited("meter") || edited("prefix");
        if (job.named || edited("columns") || edited("name_columns")) job.destination = null;
        return preview(job, answers);
      },
    });
    show(node);
    const wanted = node.elements[option ?? problem?.message.match(/\((\w+)= /)?.[1]];
    wanted?.setAttribute("aria-invalid", "true");
    wanted?.focus();
  }

  async function loaded({ zone }, receipt, declare) {
    const undo = () =>
      undoImport(receipt.import).then(
        (undone) => choose(undoneNotice(undone)),
        (error) => show(failure(error.message)),
      );
    fill(
      done,
      notice({
        tone: "good",
        title: `${count(receipt.accepted, "reading")} stored`,
        text: receipt.replaced > 0 && `They replaced ${count(receipt.replaced, "other value")}.`,
        actions: button("Undo", undo),
      }),
    );
    await declare();
    const others = receipt.meters
      .map(({ meter }) => meter)
      .filter((id) => !Object.hasOwn(zone.meters, id));
    if (others.length) askMeters(zone, (await get("meters")).meters, others);
    else await train();
  }

  function askMeters(zone, meters, leading) {
    // A new zone's meter is a mere namesake, which this file has not fed.
    const isUnfed = (id) => id === name && !meters.find((meter) => meter.id === id).state.last;
    const shares = Object.fromEntries(Object.entries(zone.meters).filter(([id]) => !isUnfed(id)));
    const { fields, action, submit } = meterForm(zone, meters, shares, leading);
    const question = h(
      "h3",
      `What do the file's meters measure, and which of them supply ${name}?`,
    );
    show(form({ fields: [question, fields], action, submit: () => submit().then(train) }));
  }

  async function train() {
    const waiting = loading("Cleaning the readings and training a model…");
    show(waiting);
    const outcome = await call("POST", zonePath(name, "/train"), { query: { wait: true } }).then(
      ({ accepted, days, reason }) => [
        notice({
          tone: accepted ? "good" : "calm",
          title: accepted ? `Trained on ${number(days)} days` : "The model in use stays",
          text: reason,
        }),
        h(
          "footer",
          another(),
          button("See the forecast", () => dialog.close(), { look: "primary" }),
        ),
      ],
      (error) => [
        notice({ tone: "calm", title: "No forecast yet", text: error.message }),
        h("footer", another(), button("Train again", train)),
      ],
    );
    if (waiting.isConnected) show(outcome); // or the import was undone meanwhile
  }

  if (dropped) begin(dropped);
  else choose();
}
