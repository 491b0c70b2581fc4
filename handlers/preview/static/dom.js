// Strings become text nodes here and nowhere is HTML parsed, so a message cannot turn into markup.
export function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...children.flat().filter(Boolean));
  return node;
}

export function link(url, ...children) {
  if (!/^https?:\/\//i.test(url)) return element("span", ...children);
  return Object.assign(element("a", ...children), { href: url, target: "_blank", rel: "noopener noreferrer" });
}

const drawnFrom = new WeakMap();

// Redraws only the items that changed, which keeps the selection. The focus passes to what replaces its item.
export function show(container, items, draw) {
  const existing = new Map([...container.children].map((node) => [drawnFrom.get(node), node]));
  const nodes = items.map((item) => {
    const key = JSON.stringify(item);
    const node = existing.get(key) ?? draw(item);
    existing.delete(key);
    drawnFrom.set(node, key);
    return node;
  });
  const focused = document.activeElement;
  const focusedAt = [...container.children].findIndex((node) => node.contains(focused));
  const identity = container.children[focusedAt]?.dataset.key;
  for (const stale of existing.values()) stale.remove();
  nodes.forEach((node, index) => {
    if (container.children[index] !== node) container.insertBefore(node, container.children[index] ?? null);
  });
  if (focusedAt < 0 || focused.isConnected) return;
  const successor = identity && nodes.find((node) => node.dataset.key === identity);
  refocus(successor || (nodes[focusedAt] ?? nodes.at(-1) ?? container), focused.textContent);
}

// The button with the same label, or else the node itself: Enter must not press a button that nobody chose.
function refocus(node, label) {
  const target = [...node.querySelectorAll("button")].find((button) => button.textContent === label) ?? node;
  if (target.tabIndex < 0) target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

export const byId = (id) => document.getElementById(id);

export function button(selector, onclick, ...children) {
  return Object.assign(element(`button${selector}`, ...children), { type: "button", onclick });
}
