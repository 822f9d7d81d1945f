// Adding, changing and deleting a zone.

import { zoneLink } from "../lib/address.js";
import { call, get, zonePath } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { unitName } from "../lib/numbers.js";
import { loadSummary } from "../overview/data.js";
import { button, field, select } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";
import { timezoneInput, unitSelect } from "./inputs.js";
import { editMeters } from "./meters.js";
import { question, saveZone } from "./questions.js";
import { zoneSpreadsheet } from "./zone-table.js";

const textInput = (name, value) => h("input", { name, value, autocomplete: "off" });

const zoneFields = ({ timezone, unit, country, subdivision }, unitHint) => [
  h(
    ".pair",
    field("Time zone", timezoneInput(timezone)),
    field("Unit", unitSelect("unit", "flow", unit), unitHint),
  ),
  field(
    "Country (optional)",
    textInput("country", [country, subdivision].filter(Boolean).join("-")),
    "For public holidays: a code such as NL, US-CA or GB-ENG.",
  ),
];

function settings({ timezone, unit, country: region }) {
  const [, country, subdivision] = region.trim().match(/^([^-]*)-?(.*)$/);
  return {
    timezone: timezone.trim(),
    unit,
    country: country || null,
    subdivision: subdivision || null,
  };
}

/** By field: its label, its hint, and the limits of its input. */
const leakageFacts = (unit) => ({
  connections: ["Connections", "Service connections.", { min: 1, step: 1 }],
  mains_km: ["Mains, km", "Their length."],
  night_use: [`Night use, ${unitName(unit)}`, "What customers draw at night."],
  hour_day_factor: ["Hour-to-day factor", "By default 24.", { min: 1, max: 48 }],
  water_cost: ["Cost of water", "For a cubic metre."],
});

const leakageFields = (zone) =>
  h(
    "details",
    h("summary", "Facts for leakage (optional)"),
    h(
      ".pair",
      Object.entries(leakageFacts(zone.unit)).map(([name, [label, hint, limits]]) => {
        const input = { type: "number", name, value: zone[name], min: 0, step: "any", ...limits };
        return field(label, h("input", input), hint);
      }),
    ),
  );

export const newZoneForm = () => ({
  fields: [
    field("Name", h("input", { name: "name", required: true, autocomplete: "off" })),
    zoneFields(
      { timezone: Intl.DateTimeFormat().resolvedOptions().timeZone },
      "The one that its readings are in.",
    ),
  ],
  action: "Add the zone",
  others: button("From a spreadsheet", fromSpreadsheet, { look: "bare" }),
  async submit(values) {
    const name = values.name.trim();
    if (/^\.{0,2}$|\//.test(name)) throw new Error("Give the zone a name, without a slash.");
    // A PUT would replace that zone's settings.
    if (await loadSummary(name)) throw new Error(`There is already a zone named ${name}.`);
    await call("PUT", zonePath(name), { json: settings(values) });
    location.hash = zoneLink(name);
  },
});

function fromSpreadsheet({ target }) {
  target.closest("dialog")?.close();
  zoneSpreadsheet();
}

export const addZone = () => ask("Add a zone", newZoneForm());

export function editZone(zone) {
  const meters = h("span");
  const showMeters = (terms) => fill(meters, Object.keys(terms).join(", "));
  showMeters(zone.meters);
  const dialog = ask(`Settings of ${zone.id}`, {
    fields: [
      zoneFields(zone, "Of the forecast."),
      field(
        "Groups (optional)",
        textInput("groups", zone.groups.join(", ")),
        "Such as a town or a works, with commas between them.",
      ),
      leakageFields(zone),
      h(
        ".row",
        h("p", h("span.quiet", "Meters: "), meters),
        // It opens over this form, so that what was typed here stays.
        button("Change meters", () => editMeters(zone.id, showMeters)),
      ),
    ],
    action: "Save",
    others: button("Delete zone", () => (dialog.close(), deleteZone(zone)), { look: "bare.risky" }),
    async submit(values) {
      const stored = await get(zonePath(zone.id));
      const groups = values.groups.split(/[,;]/).filter((group) => group.trim());
      const json = { ...stored, ...settings(values), groups };
      for (const name in leakageFacts(zone.unit))
        json[name] = values[name] ? Number(values[name]) : null;
      const corrected = await misreadMeters(stored, json.unit);
      await saveZone(zone.id, json, corrected, { night_use_unit: zone.unit });
    },
  });
}

/** A new unit may be a correction. Returns the meters that the user says were in it all along. */
async function misreadMeters(zone, unit) {
  if (unit === zone.unit) return [];
  const { meters } = await get("meters");
  const asked = meters.filter(
    ({ unit, state }) => state.zones.includes(zone.id) && state.first && unit === zone.unit,
  );
  if (!asked.length) return [];
  const choices = [
    ["", "Choose…"],
    ["right", `${unitName(zone.unit)}: convert them`],
    ["misread", `${unitName(unit)}: they were misread`],
  ];
  const fields = [
    h("p.quiet", `So far, these readings have been taken for ${unitName(zone.unit)}.`),
    asked.map(({ id }, place) =>
      field(
        `Readings of ${id}`,
        Object.assign(select(`meter${place}`, choices), { required: true }),
      ),
    ),
  ];
  const answers = await question("Which unit are the readings in?", fields, "Continue");
  return asked
    .filter((_, place) => answers[`meter${place}`] === "misread")
    .map((meter) => ({ ...meter, unit }));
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
