// Knowing when a zone's figures are worth fetching again.

import { now, SLOT } from "./time.js";

let changes = 0;

/** Have the page load again at once. What `whenNew` has kept still serves. */
export const reload = () => dispatchEvent(new Event("changed"));

/** Say that the user changed something. */
export function changed() {
  changes++;
  reload();
}

export const onChange = (listener) => addEventListener("changed", listener);

/** Wrap `load(summary, ...)`, so that it runs only when the zone's summary or the time has news. */
export function whenNew(load) {
  let kept = {};
  return async (summary, ...rest) => {
    const slots = [now(), Date.parse(summary.newest_reading)].map((time) =>
      Math.floor(time / SLOT),
    );
    const { unit, timezone, problem, alerts } = summary;
    const state = JSON.stringify([changes, slots, unit, timezone, problem, alerts]);
    if (state !== kept.state) kept = { state, data: await load(summary, ...rest) };
    return kept.data;
  };
}
