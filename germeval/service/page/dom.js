// Building elements and showing messages. Strings only ever become text nodes.

export const byId = (id) => document.getElementById(id);

const isShown = (child) => child !== false && child !== null && child !== undefined;

/** A new element. Names with a hyphen, and `role`, are attributes; the rest are properties. */
export function element(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-") || name === "role") node.setAttribute(name, value);
    else node[name] = value;
  }
  node.append(...children.flat().filter(isShown));
  return node;
}

/** Replace a node's children. The focus moves to the new child with the same `data-key`, or nearby. */
export function fill(node, ...children) {
  const key = node.contains(document.activeElement) && document.activeElement.dataset.key;
  node.replaceChildren(...children.flat().filter(isShown));
  if (!key) return;
  const same = [...node.querySelectorAll("[data-key]")].find((child) => child.dataset.key === key);
  (same ?? node.closest("[tabindex]"))?.focus({ preventScroll: true });
}

export const showProblem = (message) => (byId("problem").textContent = message);

/** Tell a screen reader about a change that happened away from the focus. */
export const announce = (message) => (byId("announcement").textContent = message);

export const count = (number) => number.toLocaleString("en");
