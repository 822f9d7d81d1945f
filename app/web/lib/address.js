// The page's state is in the address's fragment, which no server or proxy sees.

export const address = () => new URLSearchParams(location.hash.slice(1));
export const pageLink = (page, fields) => `#${new URLSearchParams({ page, ...fields })}`;
export const zoneLink = (zone) => `#${new URLSearchParams({ zone })}`;

/** Set or, with null, remove fields, without opening the page anew. */
export function amendAddress(changes) {
  const fields = Object.entries({ ...Object.fromEntries(address()), ...changes });
  const text = String(new URLSearchParams(fields.filter(([, value]) => value !== null)));
  history.replaceState(null, "", `#${text.replaceAll("%3A", ":")}`);
}
