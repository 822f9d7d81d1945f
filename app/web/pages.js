// Every page, in the order of the navigation. Its address is `#page=NAME`, with its own fields.

import { alertsPage } from "./alerts/page.js";
import { channelsPage } from "./channels/page.js";
import { groupsPage } from "./groups/list.js";
import { groupPage } from "./groups/page.js";
import { keysPage } from "./keys/page.js";
import { leaguePage } from "./leakage/league.js";
import { zoneLeakagePage } from "./leakage/zone.js";
import { metersPage } from "./meters/page.js";
import { overviewPage } from "./overview/page.js";
import { supplyPage } from "./supply/list.js";
import { reservoirPage } from "./supply/reservoir.js";
import { zonePage } from "./zone/page.js";

/**
 * `open` takes the address's fields, and returns `{node, title, load(counts), show(data)}`.
 * `counts` are those of all zones, by state and by group.
 * A page with `admin` is offered to admins only.
 */
export const PAGES = {
  zones: {
    label: "Zones",
    open: (fields) => (fields.get("zone") ? zonePage(fields.get("zone")) : overviewPage()),
  },
  groups: {
    label: "Groups",
    open: (fields) => (fields.get("group") ? groupPage(fields.get("group")) : groupsPage()),
  },
  alerts: { label: "Alerts", open: alertsPage },
  leakage: {
    label: "Leakage",
    open: (fields) =>
      fields.get("zone") ? zoneLeakagePage(fields.get("zone")) : leaguePage(fields),
  },
  supply: {
    label: "Supply",
    open: (fields) =>
      fields.get("reservoir") ? reservoirPage(fields.get("reservoir")) : supplyPage(),
  },
  meters: { label: "Meters", open: metersPage },
  channels: { label: "Channels", open: channelsPage, admin: true },
  keys: { label: "Keys", open: keysPage, admin: true },
};
