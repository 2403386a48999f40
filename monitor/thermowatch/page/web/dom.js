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
export const link = (href, ...children) => Object.assign(element("a", ...children), { href });
export const pill = (word) => element(`span.pill.${word}`, word);
export const swatch = (colour, label) => element("span.key", styled(element("i"), { background: colour }), label);
export const themeColour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

/** The first cell of a row is its heading. A cell is a string, an element or a list of those. */
export function table(headings, rows) {
  const line = (cells, tagAt) => element("tr", ...cells.map((cell, at) => element(tagAt(at), ...[cell].flat())));
  const head = line(headings, () => "th");
  return element(
    "table",
    element("thead", head),
    element("tbody", ...rows.map((cells) => line(cells, (at) => (at ? "td" : "th")))),
  );
}

/** Changes only what differs, so that the focus, a selection or a tooltip outlives a refresh. */
export function fill(parent, children) {
  const wanted = children.filter(Boolean).map((child) => (typeof child === "string" ? new Text(child) : child));
  const old = [...parent.childNodes];
  for (const spare of old.slice(wanted.length)) spare.remove();
  wanted.forEach((child, at) => (old[at] ? mend(old[at], child) : parent.append(child)));
}

function mend(node, wanted) {
  if (node.isEqualNode(wanted)) return;
  if (node.nodeName !== wanted.nodeName || node instanceof Text) return node.replaceWith(wanted);
  for (const name of new Set([...node.getAttributeNames(), ...wanted.getAttributeNames()])) {
    if (!wanted.hasAttribute(name)) node.removeAttribute(name);
    else if (name === "style") node.style.cssText = wanted.style.cssText; // the policy forbids the attribute
    else node.setAttribute(name, wanted.getAttribute(name));
  }
  fill(node, [...wanted.childNodes]);
}
