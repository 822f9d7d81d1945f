// The groups of zones.

import { pageLink, zoneLink } from "../lib/address.js";
import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, volume } from "../lib/numbers.js";
import { card, empty } from "../parts/states.js";

export const groupLink = (group) => pageLink("groups", { group });

/** The summaries of each group's zones, by the group's name. */
export async function loadGroups(summaries) {
  const { zones } = await get("zones");
  const byName = new Map(summaries.map((summary) => [summary.id, summary]));
  const groups = new Map();
  for (const { id, groups: names } of zones.filter((zone) => byName.has(zone.id))) {
    for (const name of names ?? []) {
      if (!groups.has(name)) groups.set(name, []);
      groups.get(name).push(byName.get(id));
    }
  }
  return groups;
}

export function groupsPage() {
  const node = h(".stack");
  const line = ([name, zones]) =>
    h(
      "li",
      h("a.words", { href: groupLink(name) }, name),
      h("span.quiet", count(zones.length, "zone")),
    );
  function show(groups) {
    const sorted = [...groups].sort(([one], [other]) => one.localeCompare(other));
    const none = empty("No zone is in a group yet. Name its groups in a zone's Settings.");
    const about = h("p.quiet", "A group has a total forecast, such as for a treatment plant.");
    fill(
      node,
      h("header.heading", h("div", h("h1", "Groups"), about)),
      h("section.card", groups.size ? h("ul.lines.all", sorted.map(line)) : none),
    );
  }
  return { node, title: "Groups", load: loadGroups, show };
}

export function membersCard(zones, unit) {
  const line = ({ id, tomorrow }) =>
    h(
      "li",
      h("a.words", { href: zoneLink(id) }, id),
      tomorrow !== null && h("span.quiet", `${volume(tomorrow, unit)} tomorrow`),
    );
  return card("Zones", null, null, h("ul.lines", zones.map(line)));
}
