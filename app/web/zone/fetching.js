// Cards that fetch their own figures, so that the flow chart need not wait for them.

import { fill } from "../lib/dom.js";
import { loading } from "../parts/states.js";
import { part } from "./data.js";

/**
 * A card's `show(data)`. It fetches `path` whenever the zone's flow is new, and then calls
 * `draw(reply, data)`. A failure arrives as a reply with a `problem`, and is tried again.
 */
export function fetching(path, message, draw, query = () => ({})) {
  let fetchedFor;
  fill(message, loading("Loading…"));
  return async (data) => {
    if (fetchedFor === data.flow) return;
    fetchedFor = data.flow;
    const failed = (error) => ({ problem: error.message });
    const reply = await part(data.zone, path, query(data)).catch(failed);
    if (fetchedFor !== data.flow) return;
    if (reply.problem) fetchedFor = null;
    draw(reply, data);
  };
}
