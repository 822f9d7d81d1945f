// Addresses of reservoirs and tariffs, and their plans.

import { pageLink } from "../lib/address.js";
import { get, optional } from "../lib/api.js";
import { whenNew } from "../lib/news.js";
import { loadSummary } from "../overview/data.js";

export const reservoirPath = (name, rest = "") => `reservoirs/${encodeURIComponent(name)}${rest}`;
export const tariffPath = (name, rest = "") => `tariffs/${encodeURIComponent(name)}${rest}`;
export const reservoirLink = (reservoir) => pageLink("supply", { reservoir });

/** Gives `load(reservoir)`. A plan is made again only when there is news, or a refusal. */
export function planLoader() {
  const loaders = new Map();
  return async ({ id, zones: [first] }) => {
    const fetchPlan = () => optional(get(reservoirPath(id, "/plan")));
    if (!loaders.has(id)) loaders.set(id, whenNew(fetchPlan));
    const plan = await loaders.get(id)((await loadSummary(first)) ?? {});
    if (plan.problem) loaders.delete(id);
    return plan;
  };
}
