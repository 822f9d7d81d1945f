// Building the page. A string only ever becomes a text node, so users' text stays text.

const present = (children) =>
  children
    .flat(Infinity)
    .filter((child) => child || child === 0)
    .map((child) => (child instanceof Node ? child : new Text(child)));

/** An element, as in h("p.quiet", {id: "hint"}, "text"). Empty children are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag || "div");
  if (classes.length) node.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (name === "style") Object.assign(node.style, value);
    else if (value || value === 0) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...present(children));
  return node;
}

/** Replace the children that differ. The focus returns to the element with the same id. */
export function fill(parent, ...children) {
  const fresh = present(children);
  const old = [...parent.childNodes];
  const focused = document.activeElement;
  fresh.forEach((child, place) => {
    if (!old[place]) parent.append(child);
    else if (!old[place].isEqualNode(child)) old[place].replaceWith(child);
  });
  for (const child of old.slice(fresh.length)) child.remove();
  if (!focused.isConnected) document.getElementById(focused.id)?.focus({ preventScroll: true });
}

/** One rem in pixels. It grows on a wall screen, and charts follow it. */
export const rem = () => parseFloat(getComputedStyle(document.documentElement).fontSize);
