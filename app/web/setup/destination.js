// Which meters a file's columns go into, where their names do not settle it.

import { field, select } from "../parts/controls.js";

const listed = (names) => new Intl.ListFormat("en").format(new Set(names));

/**
 * `found` are the meters of a preview that was read with `options`. It returns the options to
 * `preset`, if any, and `field(onchoose)`, which asks the user unless there is no doubt.
 */
export function destinationOf({ zone, own, unnamed, named }, found, { meter = "", prefix = "" }) {
  const isOwn = (id) => Object.hasOwn(zone.meters, id);
  const settled = (preset) => ({ preset, field: () => null });
  const apart = { meter, prefix: `${zone.id}/` };
  if (named) return settled();
  if (found.some((one) => isOwn(apart.prefix + one.meter))) return settled(apart);
  if (found.some((one) => isOwn(one.meter))) return settled();

  // Two zones' exports often share their headers, though not their meters.
  const elsewhere = listed(found.flatMap((one) => one.zones));
  const asNamed = { meter, prefix };
  if (found.length > 1) {
    if (!elsewhere) return settled();
    const taken = listed(
      found
        .filter((one) => one.zones.length)
        .slice(0, 5)
        .map((one) => one.meter),
    );
    const choices = [
      [`New meters of ${zone.id}`, apart],
      [`The same meters as ${elsewhere}`, asNamed],
    ];
    return question(choices, 0, `${elsewhere} already uses ${taken}.`);
  }

  const id = found[0].meter;
  const choices = [
    ...own.map((one) => [`${one.id}, which feeds ${zone.id}`, { meter: one.id, prefix: "" }]),
    ...(elsewhere ? [[`A new meter, ${apart.prefix}${id}`, apart]] : []),
    [elsewhere ? `${id}, which feeds ${elsewhere}` : `Another meter, ${id}`, asNamed],
  ];
  if (own.length === 1 && (unnamed || !own[0].state.last)) return question(choices, 0);
  // The zone's namesake may be this very column under another name, so only the user can tell.
  if (unnamed || isOwn(zone.id)) return question(choices, null);
  return question(choices, own.length);
}

function question(choices, chosen, hint) {
  return {
    preset: choices[chosen]?.[1],
    field(onchoose) {
      const labels = choices.map(([label], place) => [String(place), label]);
      const menu = select(
        "",
        chosen === null ? [["", "Choose…"], ...labels] : labels,
        String(chosen),
      );
      menu.required = true;
      menu.onchange = () => onchoose(choices[(chosen = Number(menu.value))][1]);
      return field("Store it in", menu, hint);
    },
  };
}
