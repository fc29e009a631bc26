// The address holds the filters and the open verdict, so that Back works and any view can be shared.
import { query } from "./client.js";

const FILTERS = ["agent", "status", "type", "pattern", "from", "to"];

function named(names) {
  const given = new URLSearchParams(location.search);
  return Object.fromEntries(names.map((name) => [name, given.get(name) ?? ""]));
}

export const filters = () => named(FILTERS);
export const opened = () => named(["verdict", "at"]);
export const href = (view) => `?${query(view)}`;

export function go(search, replaces = false) {
  const target = search === "?" ? "" : search;
  if (target !== location.search) history[replaces ? "replaceState" : "pushState"](null, "", target || location.pathname);
}
