// The groups of zones.

import { pageLink, zoneLink } from "../lib/address.js";
import { fill, h } from "../lib/dom.js";
import { count, volume } from "../lib/numbers.js";
import { mutedChip } from "../overview/status.js";
import { card, empty } from "../parts/states.js";

export const groupLink = (group) => pageLink("groups", { group });

export function groupsPage() {
  const node = h(".stack");
  const line = ([name, zones]) =>
    h("li", h("a.words", { href: groupLink(name) }, name), h("span.quiet", count(zones, "zone")));
  function show(groups) {
    const sorted = Object.entries(groups).sort(([one], [other]) => one.localeCompare(other));
    const none = empty("No zone is in a group yet. Name its groups in a zone's Settings.");
    const about = h("p.quiet", "A group has a total forecast, such as for a treatment plant.");
    fill(
      node,
      h("header.heading", h("div", h("h1", "Groups"), about)),
      h("section.card", sorted.length ? h("ul.lines.all", sorted.map(line)) : none),
    );
  }
  return { node, title: "Groups", load: ({ groups }) => groups, show };
}

export function membersCard(zones, members, unit) {
  const line = (zone) =>
    h(
      "li",
      h("a.words", { href: zoneLink(zone.id) }, zone.id),
      mutedChip(zone),
      zone.tomorrow !== null && h("span.quiet", `${volume(zone.tomorrow, unit)} tomorrow`),
    );
  const about = members > zones.length && `The first ${count(zones.length, "zone")}`;
  return card("Zones", about, null, h("ul.lines", zones.map(line)));
}
