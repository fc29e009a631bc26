// Everything that the page shows is built here, from text nodes. No string is ever parsed as HTML.

export const TYPES = {
  tool_output_contradiction: "contradiction",
  overgeneration: "overgeneration",
  missing_tool: "missing tool",
  malformed_call: "malformed call",
  unknown_tool: "unknown tool",
  invalid_arguments: "invalid arguments",
  invented_argument: "invented argument",
  needless_call: "needless call",
};

export const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Makes a list show `items`. Those that have not changed keep their nodes, and so their focus and selection.
export function reconcile(list, items, keyOf, build) {
  const old = new Map([...list.children].map((node) => [node.dataset.key, node]));
  const focused = list.contains(document.activeElement) && document.activeElement.dataset.focus;
  const nodes = items.map((item) => old.get(keyOf(item)) ?? filled(build(item), { "data-key": keyOf(item) }, []));
  for (const node of old.values()) if (!nodes.includes(node)) node.remove();
  nodes.forEach((node, at) => list.children[at] === node || list.insertBefore(node, list.children[at] ?? null));
  if (focused && !list.contains(document.activeElement)) {
    list.querySelector(`[data-focus="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  }
}

export const number = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const typeName = (type) => TYPES[type] ?? type.replaceAll("_", " ");

export function percent(share) {
  return share > 0 && share < 0.001 ? "<0.1%" : `${+(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`;
}

export function duration(seconds) {
  const [size, unit] = [[86400, "day"], [3600, "hour"], [60, "minute"], [1, "second"]].find(
    ([size]) => seconds >= 2 * size || seconds % size === 0 || size === 1,
  );
  return counted(+(seconds / size).toFixed(1), unit);
}

export function clock(seconds, withSeconds = true) {
  const moment = new Date(seconds * 1000);
  const parts = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  if (withSeconds) parts.second = "2-digit";
  if (moment.toDateString() !== new Date().toDateString()) Object.assign(parts, { month: "short", day: "numeric" });
  if (moment.getFullYear() !== new Date().getFullYear()) parts.year = "numeric";
  return moment.toLocaleString([], parts);
}

export const agentText = ({ agent, tenant }) => `${agent ?? "unnamed agent"}${tenant ? ` · ${tenant}` : ""}`;

export function agentName({ agent, tenant }) {
  const own = html("bdi", { class: "agent" }, agent ?? "unnamed agent");
  return html("span", { class: "who" }, own, tenant && html("span", { class: "muted" }, " · ", html("bdi", {}, tenant)));
}

export const sentence = (wording) => wording.map(([text, isName]) => (isName ? html("code", {}, text) : text));

export function meter(share) {
  const bar = html("span", {});
  bar.style.width = `${100 * share}%`;
  return html("span", { class: "meter", "aria-hidden": "true" }, bar);
}
