// Elements are made here only. A string is always added as text, so no name or message can become markup.

export const byId = (id) => document.getElementById(id);

/** `element("span.pill.ok", "text", child)` */
export function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...children.filter(Boolean));
  return node;
}

export function styled(node, style) {
  Object.assign(node.style, style);
  return node;
}

export const titled = (node, title) => Object.assign(node, { title });

/** Leaves what has not changed alone, so that a selection or a tooltip outlives a refresh. */
export function fill(parent, children) {
  const old = parent.childNodes;
  const same = old.length === children.length && children.every((child, at) => child.isEqualNode(old[at]));
  if (!same) parent.replaceChildren(...children);
}

export const swatch = (colour, label) => element("span.key", styled(element("i"), { background: colour }), label);

export const themeColour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
