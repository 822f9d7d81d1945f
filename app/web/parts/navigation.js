// The row of links to the pages that the key may see.

import { pageLink } from "../lib/address.js";
import { fill, h } from "../lib/dom.js";
import { isAdmin } from "../lib/session.js";

const nav = document.querySelector("nav");

export function showNavigation(pages, current) {
  const offered = Object.entries(pages).filter(
    ([, page]) => page.label && (!page.admin || isAdmin()),
  );
  const link = ([name, { label }]) =>
    h(
      "a",
      { id: `nav-${name}`, href: pageLink(name), "aria-current": name === current && "page" },
      label,
    );
  fill(nav, offered.map(link));
  nav.hidden = false;
}

export function hideNavigation() {
  nav.hidden = true;
}
