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

const problems = new Map();

/** Each `source` shows its own problem, and takes it back with an empty message. */
export function showProblem(message, source = "action") {
  problems.set(source, message);
  const text = [...new Set(problems.values())].filter(Boolean).join(" ");
  if (text !== byId("problem").textContent) byId("problem").textContent = text;
}

/** An error without a message has been shown in another way. */
export const report = (error) => error.message && showProblem(error.message);

export const showNotice = (message) => (byId("notice").textContent = message);

/** Tell a screen reader about a change that happened away from the focus. */
export const announce = (message) => (byId("announcement").textContent = message);
