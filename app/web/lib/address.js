// The page's state is in the address's fragment, which no server or proxy sees.

export const address = () => new URLSearchParams(location.hash.slice(1));
export const pageLink = (page, fields) => `#${new URLSearchParams({ page, ...fields })}`;
export const zoneLink = (zone) => `#${new URLSearchParams({ zone })}`;
