// The list of verdicts or dead letters. It holds still while someone reads it, and says so.
import { filters, go, href, opened } from "./address.js";
import { get } from "./client.js";
import { byId, counted, html, number, reconcile } from "./elements.js";
import { followMark, letterRow, load, mark, verdictRow } from "./rows.js";

const ROWS = 25;
const list = byId("verdicts");

let rows = [];
let [isPointedAt, isLonger, isExhausted] = [false, false, false];

const ofLetters = () => filters().status === "dead_letters";
const allOpen = () => [...list.querySelectorAll(".verdict[open]")];
const rowNamed = (id) => [...list.querySelectorAll(".verdict")].find((own) => own.dataset.id === id);

export const isHeld = () => isPointedAt || isLonger || Boolean(list.querySelector(".verdict[open], :focus-visible"));

// A search also reads the topic for what the monitor's memory lacks.
export async function fetchRows(searches, more = {}) {
  const askedAt = performance.now();
  const reply = await get(ofLetters() ? "letters" : "verdicts", { ...filters(), limit: ROWS, search: searches && 1, ...more });
  return { ...reply, rows: reply.verdicts ?? reply.letters, askedAt };
}

export function clearRows(why) {
  rows = [];
  isLonger = isExhausted = false;
  list.replaceChildren(html("li", { class: "muted none", "data-key": "waiting" }, why));
  byId("more").hidden = true;
  byId("verdicts-note").textContent = "";
}

export function showRows(reply) {
  isLonger = false;
  draw(reply.rows, reply);
}

// How many newer rows wait behind a held list, in words.
export function waitingIn(reply) {
  followMarks(reply);
  const shown = new Set(rows.map((row) => row.id));
  const newest = Math.max(0, ...rows.map((row) => row.arrived));
  const count = reply.rows.filter((row) => !shown.has(row.id) && row.arrived >= newest).length;
  return count ? `${count}${count === ROWS ? "+" : ""} new` : "";
}

function draw(shown, reply) {
  rows = shown;
  const none = ofLetters() ? "There is no dead letter." : "No recent verdict matches.";
  reconcile(list, rows.length ? rows : [null], (row) => (row ? `id ${row.id}` : "none"), (row) =>
    row ? (ofLetters() ? letterRow : verdictRow)(row) : html("li", { class: "muted none" }, none));
  followMarks(reply);
  if (reply.searched) isExhausted = reply.searched === "all";
  const known = Math.max(reply.matching, rows.length);
  const beyond = (reply.counted ?? 0) > known;
  byId("more").hidden = known <= rows.length && !(beyond && !isExhausted);
  let note = rows.length ? `${number(rows.length)} of ${number(known)} held.` : "";
  if (beyond && !isExhausted) note = `${number(rows.length)} of ${filters().type ? "up to " : ""}${number(reply.counted)} counted.`;
  else if (beyond && !filters().type) note += ` ${counted(reply.counted - known, "more turn")} can no longer be read from the topic.`;
  if (reply.searched === "part") note += " The search of the topic ran out of time.";
  byId("verdicts-note").textContent = note;
}

function followMarks({ rows: fresh, askedAt }) {
  for (const row of fresh) if (rowNamed(row.id)) followMark(rowNamed(row.id), row.mark, askedAt);
}

export async function showMore() {
  const [search, until] = [href(filters()), Math.max(0, ...rows.map((row) => row.arrived))];
  isLonger = true;
  const reply = await fetchRows(true, { limit: rows.length + ROWS, until });
  if (search !== href(filters())) return;
  const shown = new Set(rows.map((row) => row.id));
  steadily(() => draw([...rows, ...reply.rows.filter((row) => !shown.has(row.id))], reply));
}

export const loadOpen = () => Promise.all(allOpen().map(load));

// Opens the verdict that the address names, and no other. One that the list lacks goes to its top.
export async function followAddress() {
  const { verdict: id, at } = opened();
  for (const own of allOpen()) own.open = own.dataset.id === id;
  byId("lost").hidden = true;
  if (!id || rowNamed(id)?.open) return;
  if (!rowNamed(id)) {
    try {
      const row = await get("verdict", { id, at });
      if (id !== opened().verdict || rowNamed(id)) return;
      const item = verdictRow(row);
      item.dataset.key = `id ${id}`;
      list.querySelector(".none")?.remove();
      list.prepend(item);
      rows = [row, ...rows];
    } catch (error) {
      if (error.status !== 404) throw error;
      byId("lost").hidden = false;
      byId("recent").scrollIntoView();
      return;
    }
  }
  const details = rowNamed(id);
  details.open = true;
  await load(details);
  details.scrollIntoView();
  details.querySelector("summary").focus({ preventScroll: true });
}

export function release() {
  for (const own of allOpen()) own.open = false;
  go(href(filters()), true);
}

// Runs `change`, and keeps the row that is being read where it was on the screen.
export function steadily(change) {
  const isInView = (node) => node.getBoundingClientRect().bottom > 0 && node.getBoundingClientRect().top < innerHeight;
  const candidates = [...(isPointedAt ? list.querySelectorAll(":scope > :hover") : []), ...allOpen(), ...(isHeld() ? list.children : [])];
  const anchor = candidates.find(isInView);
  const top = anchor?.getBoundingClientRect().top;
  change();
  if (anchor?.isConnected) scrollBy(0, anchor.getBoundingClientRect().top - top);
}

function toggle(details) {
  details.open = !details.open;
  if (details.open) {
    go(href({ ...filters(), verdict: details.dataset.id, at: details.dataset.at }));
    load(details);
  } else if (opened().verdict === details.dataset.id) {
    const other = allOpen().at(-1)?.dataset;
    go(href({ ...filters(), verdict: other?.id, at: other?.at }), true);
  }
}

function step(details, by) {
  const all = [...list.querySelectorAll(".verdict")];
  const next = all[all.indexOf(details) + by];
  if (!next) return;
  if (details.open) {
    toggle(details);
    if (!next.open) toggle(next);
    next.scrollIntoView();
  }
  next.querySelector("summary").focus();
}

// `onHold` is called when the list may have begun or ceased to be held, and `onMark` once a mark is saved.
export function listen(onHold, onMark) {
  const point = (isOver) => (event) => {
    isPointedAt = isOver && event.pointerType !== "touch";
    onHold();
  };
  list.addEventListener("pointerenter", point(true));
  list.addEventListener("pointerleave", point(false));
  for (const name of ["focusin", "focusout", "toggle"]) list.addEventListener(name, () => setTimeout(onHold), true);
  list.addEventListener("click", (event) => {
    const [details, button] = [event.target.closest(".verdict"), event.target.closest("[data-label]")];
    if (event.target.closest(".verdict > summary")) {
      event.preventDefault();
      toggle(details);
    } else if (button) {
      mark(details, button.dataset.label).then(onMark);
    }
  });
  list.addEventListener("keydown", (event) => {
    const details = event.target.closest(".verdict");
    if (!details || event.ctrlKey || event.metaKey || event.altKey || !/^[a-z]$/.test(event.key)) return;
    if (event.key === "j" || event.key === "k") step(details, event.key === "j" ? 1 : -1);
    else if (details.open && !event.repeat) details.querySelector(`[aria-keyshortcuts="${event.key}"]`)?.click();
  });
}
