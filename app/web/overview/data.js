// Zones' summaries. A utility may have ten thousand, so a page fetches only those that it shows.

import { get } from "../lib/api.js";

const AT_ONCE = 50; // names in one address
const alphabet = new Intl.Collator("en", { numeric: true });

/** A zone that does not exist, or that the key may not see, gives none. */
export const loadSummaries = (query) =>
  get("overview", query).catch((error) => {
    if (![403, 404, 422].includes(error.status)) throw error;
    return { zones: [], total: 0 };
  });

export const loadSummary = async (zone) => zone && (await loadSummaries({ zone })).zones[0];

/** A map of those zones' summaries, by name. */
export async function summariesOf(names) {
  const [left, requests] = [[...new Set(names)], []];
  while (left.length) requests.push(loadSummaries({ zone: left.splice(0, AT_ONCE) }));
  const found = (await Promise.all(requests)).flatMap(({ zones }) => zones);
  return new Map(found.map((zone) => [zone.id, zone]));
}

/** For a list to choose from. It is too much for every refresh. */
export const loadZoneNames = async () =>
  (await get("zones")).zones.map(({ id }) => id).sort(alphabet.compare);

/** The summaries of the zones that are muted, by name. */
export async function loadMuted() {
  const { zones } = await get("overview", { muted: true });
  return new Map(zones.map((zone) => [zone.id, zone]));
}
