// Adding, changing and deleting a zone.

import { zoneLink } from "../lib/address.js";
import { call, get, zonePath } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { button, field } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";
import { editMeters } from "./meters.js";
import { timezoneInput, unitSelect } from "./inputs.js";

const zoneFields = ({ timezone, unit, country }, unitHint) => [
  h(
    ".pair",
    field("Time zone", timezoneInput(timezone)),
    field("Unit", unitSelect("unit", "flow", unit), unitHint),
  ),
  field(
    "Country (optional)",
    h("input", { name: "country", value: country, maxlength: 3, autocomplete: "off" }),
    "Its code, such as NL or US, so that public holidays are known.",
  ),
];

const settings = ({ timezone, unit, country }) => ({
  timezone: timezone.trim(),
  unit,
  country: country.trim().toUpperCase() || null,
});

export const newZoneForm = () => ({
  fields: [
    field("Name", h("input", { name: "name", required: true, autocomplete: "off" })),
    zoneFields(
      { timezone: Intl.DateTimeFormat().resolvedOptions().timeZone },
      "The one that its readings are in.",
    ),
  ],
  action: "Add the zone",
  async submit(values) {
    const name = values.name.trim();
    if (/^\.{0,2}$|\//.test(name)) throw new Error("Give the zone a name, without a slash.");
    // A PUT would replace that zone's settings.
    const { zones } = await get("overview");
    if (zones.some((zone) => zone.id === name))
      throw new Error(`There is already a zone named ${name}.`);
    await call("PUT", zonePath(name), { json: settings(values) });
    location.hash = zoneLink(name);
  },
});

export const addZone = () => ask("Add a zone", newZoneForm());

export function editZone(zone) {
  const instead = (open) => () => (dialog.close(), open(zone));
  const dialog = ask(`Settings of ${zone.id}`, {
    fields: [
      zoneFields(zone, "Of the forecast. Each meter keeps its own."),
      h(
        ".row",
        h("p", h("span.quiet", "Meters: "), Object.keys(zone.meters).join(", ")),
        button("Change meters", instead(editMeters)),
      ),
    ],
    action: "Save",
    others: button("Delete zone", instead(deleteZone), { look: "bare.risky" }),
    async submit(values) {
      const [stored, edited] = [await get(zonePath(zone.id)), settings(values)];
      const subdivision = edited.country === stored.country ? stored.subdivision : null;
      await call("PUT", zonePath(zone.id), { json: { ...stored, ...edited, subdivision } });
    },
  });
}

function deleteZone(zone) {
  ask(`Delete ${zone.id}?`, {
    fields: h("p", "Its settings, models and alerts go for good. Its meters keep their readings."),
    action: "Delete",
    look: "primary.risky",
    async submit() {
      await call("DELETE", zonePath(zone.id));
      location.hash = "";
    },
  });
}
