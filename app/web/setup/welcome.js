// The way from an empty database to a first forecast.

import { h } from "../lib/dom.js";
import { isAdmin } from "../lib/session.js";
import { form } from "../parts/dialog.js";
import { empty } from "../parts/states.js";
import { dropTarget } from "./drop.js";
import { addReadings } from "./upload.js";
import { newZoneForm } from "./zone-form.js";

const steps = (current) =>
  h(
    "ol.steps",
    ["Add a zone", "Drop its readings", "See the forecast"].map((label, place) =>
      h("li", { "aria-current": place === current && "step" }, label),
    ),
  );

export function welcome() {
  if (!isAdmin()) {
    return h(
      "section.card.narrow",
      h("h1", "No zones yet"),
      h("p.quiet", "There is none that this key may see. An admin can add one."),
    );
  }
  return h(
    "section.card.start",
    steps(0),
    h("h1", "Add your first zone"),
    h("p.quiet", "A zone is a supply area whose inflow you measure."),
    form(newZoneForm()),
  );
}

export function firstReadings(zone) {
  if (!isAdmin())
    return h("section.card", empty("This zone has no readings yet. An admin can load them."));
  const meters = Object.keys(zone.meters).map((meter) => h("code", meter));
  return h(
    "section.card.start",
    steps(1),
    dropTarget((file) => addReadings(zone.id, file)),
    h(
      "p.quiet",
      "Two days of readings are enough, and a year is better. A SCADA system can also post them live, for ",
      meters.flatMap((meter) => [", ", meter]).slice(1),
      ": see the ",
      h("a", { href: "docs" }, "API"),
      ".",
    ),
  );
}
