// Calls to the service. Addresses are relative, so that a proxy may add a prefix.

import { h } from "./dom.js";
import { session } from "./session.js";
import { setClock } from "./time.js";
import { plainly } from "./wording.js";

const TIMEOUT = 30_000;

/** What the service refused, in a user's words. The status is 0 if it did not answer. */
export class Problem extends Error {
  constructor(status, detail, document) {
    super(detail);
    Object.assign(this, { status, document });
  }
}

export const zonePath = (zone, rest = "") => `zones/${encodeURIComponent(zone)}${rest}`;

export const get = (path, query) => call("GET", path, { query, timeout: TIMEOUT });

/** The reply's JSON or, with `blob`, its bytes. In `query`, a list repeats and what is empty goes. */
export async function call(method, path, { query = {}, json, body, timeout, blob } = {}) {
  if (/[^ -~]/.test(session.key)) throw new Problem(401, "That is not a key.");
  const fields = new URLSearchParams(
    Object.entries(query).flatMap(([name, values]) =>
      [values]
        .flat()
        .filter(Boolean)
        .map((value) => [name, value]),
    ),
  );
  const headers = { Authorization: `Bearer ${session.key}` };
  if (json) headers["Content-Type"] = "application/json";
  let reply, content;
  try {
    reply = await fetch(`v1/${path}?${fields}`, {
      method,
      headers,
      body: json ? JSON.stringify(json) : body,
      signal: timeout && AbortSignal.timeout(timeout),
    });
    content = await reply.blob();
  } catch {
    throw new Problem(0, "The service cannot be reached.");
  }
  const parsed = content.type.includes("json") && !(blob && reply.ok) && content.size > 0;
  const answer = parsed ? JSON.parse(await content.text(), reworded) : null;
  if (!reply.ok) {
    const fromProxy = `The service cannot be reached: its proxy says ${reply.status}.`;
    throw new Problem(reply.status, answer?.detail ?? fromProxy, answer);
  }
  setClock(Date.parse(reply.headers.get("Date")));
  return blob ? content : answer;
}

const reworded = (name, value) =>
  typeof value === "string" && /^detail$|problem$/.test(name) ? plainly(value) : value;

/** Have the browser save the reply under that name. */
export async function saveFile(name, path, query) {
  const href = URL.createObjectURL(await call("GET", path, { query, blob: true }));
  h("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** For a part that a page can do without: a refusal becomes `{problem}`, an outage does not. */
export const optional = (request) =>
  request.catch((error) => {
    if (![404, 409, 422, 500].includes(error.status)) throw error;
    return { problem: error.message };
  });
