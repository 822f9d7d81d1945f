// Adding, changing and deleting a reservoir.

import { call, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { checkbox, field, select, suggesting } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";
import { unitSelect } from "../setup/inputs.js";
import { reservoirLink, reservoirPath } from "./data.js";
import {
  deleteButton,
  nameField,
  newName,
  numberInput,
  optionalNumber,
  rowList,
} from "./fields.js";

const NEW = { zones: [], modes: [{}], warning_hours: 2 };
const STATIONS = [
  ["modes", "Pumps that are on or off"],
  ["range", "Any flow in a range"],
];

const ids = (items) => items.map(({ id }) => id);
const oneOf = (name, names, chosen) =>
  select(name, [["", "None"], ...names.map((one) => [one, one])], chosen);

/** Without a name, it adds one. */
export async function editReservoir(name) {
  const lists = await Promise.all(
    ["reservoirs", "tariffs", "zones", "meters"].map((it) => get(it)),
  );
  const { reservoirs, tariffs, zones, meters } = Object.assign({}, ...lists);
  const stored = reservoirs.find(({ id }) => id === name) ?? NEW;
  const [fed, station] = [zoneChoice(ids(zones), stored.zones), stationFields(stored)];
  const sources = ids(reservoirs).filter((id) => id !== name);
  ask(name ? `Settings of ${name}` : "Add a reservoir", {
    fields: [
      !name && nameField(),
      fed.node,
      h(".pair", meterFields(meters, stored)),
      h(".pair", sizeFields(stored)),
      station.node,
      h(
        ".pair",
        field("Tariff", oneOf("tariff", ids(tariffs), stored.tariff)),
        field("Draws from", oneOf("source", sources, stored.source)),
      ),
      field(
        "Hours of warning",
        numberInput("warning_hours", stored.warning_hours, { min: 0 }),
        "An alert comes when the present inflow holds the minimum for less than this.",
      ),
      checkbox("The pumps follow the plan", "follows_plan", stored.follows_plan),
    ],
    action: "Save",
    others: name && deleteButton(name, reservoirPath(name), "Its meters keep their readings."),
    async submit(values) {
      const id = name ?? newName(values.name, reservoirs);
      const json = { ...stored, ...settings(values), ...station.read(values), zones: fed.read() };
      if (!json.zones.length) json.timezone ??= Intl.DateTimeFormat().resolvedOptions().timeZone;
      await call("PUT", reservoirPath(id), { json });
      location.hash = reservoirLink(id);
    },
  });
}

const settings = (values) => ({
  level_meter: values.level_meter.trim(),
  inflow_meter: values.inflow_meter.trim() || null,
  area: Number(values.area),
  min_level: Number(values.min_level),
  max_level: Number(values.max_level),
  unit: values.unit,
  tariff: values.tariff || null,
  source: values.source || null,
  warning_hours: Number(values.warning_hours),
  follows_plan: Boolean(values.follows_plan),
});

function zoneChoice(names, chosen) {
  const boxes = names.map((zone) => checkbox(zone, null, chosen.includes(zone)));
  return {
    node: h("fieldset.group", h("legend", "Zones that it feeds"), h(".ticks", boxes)),
    read: () => names.filter((_, place) => boxes[place].control.checked),
  };
}

function meterFields(meters, { level_meter, inflow_meter }) {
  const levels = ids(meters.filter(({ kind, unit }) => kind === "level" || !unit));
  const flows = ids(meters.filter(({ kind }) => kind !== "level"));
  return [
    field("Level meter", suggesting("level_meter", levels, { value: level_meter, required: true })),
    field("Inflow meter (optional)", suggesting("inflow_meter", flows, { value: inflow_meter })),
  ];
}

const sizeFields = ({ min_level, max_level, area, unit }) => [
  field("Minimum level, m", numberInput("min_level", min_level)),
  field("Maximum level, m", numberInput("max_level", max_level)),
  field("Area, m²", numberInput("area", area, { min: 0 })),
  field("Unit of flows", unitSelect("unit", "flow", unit)),
];

function stationFields({ modes, range, max_starts }) {
  const kind = select("station", STATIONS, range ? "range" : "modes");
  const rows = rowList("mode", modes ?? [{}], ({ flow, power, pumps }) => [
    field("Flow", numberInput("flow", flow, { min: 0 })),
    field("Power, kW", numberInput("power", power, { min: 0 })),
    field("Pumps (optional)", h("input", { name: "pumps", value: pumps?.join(", ") })),
  ]);
  const optional = { required: false, min: 0 };
  const parts = {
    modes: h(
      "fieldset.group",
      h("legend", "Each mode gives the whole station's flow and power"),
      rows.node,
      field("Most starts a day (optional)", numberInput("max_starts", max_starts, optional)),
    ),
    range: h(
      "fieldset.group.pair",
      field("Least flow", numberInput("min_flow", range?.min_flow, { min: 0 })),
      field("Most flow", numberInput("max_flow", range?.max_flow, { min: 0 })),
      field("Power at most flow, kW (optional)", numberInput("most_power", range?.power, optional)),
    ),
  };
  kind.onchange = () => {
    for (const [name, part] of Object.entries(parts))
      part.hidden = part.disabled = name !== kind.value;
  };
  kind.onchange();

  const readModes = ({ max_starts }) => ({
    modes: rows.read().map(([{ unavailable }, { flow, power, pumps }]) => ({
      flow: Number(flow),
      power: Number(power),
      pumps: pumps.trim() ? pumps.split(",").map((pump) => pump.trim()) : null,
      unavailable,
    })),
    range: null,
    max_starts: optionalNumber(max_starts),
  });
  const readRange = ({ min_flow, max_flow, most_power }) => ({
    modes: null,
    range: {
      ...range,
      min_flow: Number(min_flow),
      max_flow: Number(max_flow),
      power: optionalNumber(most_power),
    },
    max_starts: null,
  });
  return {
    node: [field("Filled by", kind), parts.modes, parts.range],
    read: (values) => (kind.value === "modes" ? readModes : readRange)(values),
  };
}
