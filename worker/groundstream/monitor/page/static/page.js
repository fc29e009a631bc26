// Asks the monitor for news every two seconds, in a background tab too, and says when what it shows is not live.
import { filters, go, href } from "./address.js";
import { showAlerts, showPrecision } from "./alerts.js";
import { Declined, Refused, forgetToken, get, useToken } from "./client.js";
import { TYPES, agentText, byId, clock, counted, html, reconcile, sentence } from "./elements.js";
import { showOverview } from "./overview.js";
import * as list from "./verdicts.js";

const PERIOD_MS = 2000;
const SELECTS = ["agent", "status", "type"];
// Behind by more records than this, the page says so.
const NOTABLE_LAG = 500;

let [isPaused, timer, latestRequest, overview, trouble, waiting] = [false, 0, 0, null, "", ""];
// The filters that the list was last asked for, and whether it has yet to show them.
let [listed, isOwed] = [null, true];

function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function showState() {
  const isHeld = !isPaused && !byId("board").hidden && list.isHeld();
  const behind = overview?.lag > NOTABLE_LAG && `Catching up on ${counted(overview.lag, "record")}`;
  const problem = trouble || (overview?.problem && `Not live: ${overview.problem}`) || behind;
  const skipped = overview?.unreadable ? `, and skipped ${counted(overview.unreadable, "unreadable record")}` : "";
  let [state, text] = problem ? ["stale", problem] : ["live", `Live${skipped}`];
  if (!byId("sign-in").hidden) [state, text] = ["", "Locked"];
  else if (!problem && (isPaused || isHeld)) [state, text] = ["held", isPaused ? "Paused" : "List paused"];
  byId("health").className = state;
  setText("health", text);
  byId("newer").hidden = !(isHeld && waiting && !problem);
  setText("newer", `Show ${waiting}`);
  byId("verdicts").classList.toggle("held", isHeld || isPaused);
  const flag = trouble ? "(offline) " : overview?.alert_count ? `(${overview.alert_count} firing) ` : "";
  document.title = `${flag}groundstream`;
}

function showOnly(id) {
  for (const own of ["sign-in", "empty", "board"]) byId(own).hidden = own !== id;
  byId("pause").hidden = id !== "board";
}

function showFilters() {
  const wanted = filters();
  const choices = [{ key: "", text: "All agents" }, ...(overview?.choices ?? []).map((own) => ({ key: own.key, text: agentText(own) }))];
  if (!choices.some((own) => own.key === wanted.agent)) choices.push({ key: wanted.agent, text: "An agent with no recent turns" });
  reconcile(byId("agent"), choices, (own) => own.key + own.text, (own) => html("option", { value: own.key }, own.text));
  for (const name of SELECTS) if (byId(name).value !== wanted[name]) byId(name).value = wanted[name];
  byId("agent").disabled = byId("type").disabled = wanted.status === "dead_letters";
  setText("recent-title", wanted.status === "dead_letters" ? "Dead letters" : "Verdicts");
  const narrowings = [
    wanted.pattern && { without: { pattern: "" }, words: overview?.chosen_pattern ?? [["one pattern", false]] },
    wanted.to && { without: { from: "", to: "" }, words: [[`${clock(+wanted.from)} to ${clock(+wanted.to)}`, false]] },
  ].filter(Boolean);
  reconcile(byId("narrowings"), narrowings, (own) => JSON.stringify([own, wanted]), ({ without, words }) =>
    html("li", {}, html("a", { href: href({ ...wanted, ...without }), title: "Remove this filter" }, html("span", {}, sentence(words)))));
}

function show(rows, isAsked) {
  const isEmpty = !overview.choices.length && !overview.totals.dead_letters && !overview.alert_count;
  showOnly(isEmpty ? "empty" : "board");
  setText("topic", overview.verdict_topic);
  showFilters();
  showAlerts(overview);
  showOverview(overview, filters().agent);
  showPrecision(overview);
  if (isAsked || !list.isHeld()) list.showRows(rows);
  waiting = list.waitingIn(rows);
}

async function update(request) {
  const { agent, pattern } = filters();
  const isAsked = isOwed;
  const draws = isAsked || !(isPaused || document.hidden);
  const [fresh, rows] = await Promise.all([get("overview", { agent, pattern }), draws && list.fetchRows(isAsked)]);
  if (request !== latestRequest) return;
  trouble = "";
  // A monitor that has just started would blank the page, and then fill it again.
  overview = fresh.loading ? { ...overview, problem: fresh.problem } : fresh;
  byId("sign-in").hidden = true;
  if (fresh.loading || !draws) return;
  list.steadily(() => show(rows, isAsked));
  if (isAsked) await list.followAddress();
  else await list.loadOpen();
  if (request === latestRequest) isOwed = false;
}

async function refresh() {
  clearTimeout(timer);
  const request = ++latestRequest;
  try {
    await update(request);
  } catch (error) {
    if (error instanceof Refused) return askForToken();
    if (request !== latestRequest) return;
    console.error(error);
    const hasCause = error instanceof Declined && [400, 403, 503].includes(error.status) && error.message.length < 200;
    trouble = `Not live: ${hasCause ? error.message : "the monitor does not answer"}`;
    if (isOwed) list.clearRows("These records will show when the monitor answers.");
  }
  showState();
  if (request === latestRequest) timer = setTimeout(refresh, PERIOD_MS);
}

function askForToken() {
  if (forgetToken()) setText("refusal", "That token is not the right one.");
  showOnly("sign-in");
  showState();
  byId("token").focus();
}

// Makes the page agree with its address. The list is emptied at once, so it never shows what the filters exclude.
function followAddress() {
  if (listed !== href(filters())) list.clearRows("Loading…");
  [listed, isOwed] = [href(filters()), true];
  showFilters();
  return refresh();
}

async function followLink(event) {
  const link = event.target.closest("a[href^='?']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(link.getAttribute("href"));
  if (link.matches(".permalink")) return;
  await followAddress();
  byId("recent").scrollIntoView();
  // The next key opens the first record.
  const isByKey = event.detail === 0;
  ((isByKey && document.querySelector("#verdicts summary")) || byId("recent-title")).focus({ preventScroll: true });
}

byId("type").append(...Object.entries(TYPES).map(([value, text]) => html("option", { value }, text)));
for (const name of SELECTS) {
  byId(name).addEventListener("change", () => {
    const chosen = { [name]: byId(name).value };
    // A pattern is one agent's, and only hallucinated turns have one.
    const rest = chosen.status === "dead_letters" ? {} : { ...filters(), ...(name !== "type" && { pattern: "" }) };
    go(href({ ...rest, ...chosen }));
    followAddress();
  });
}
byId("board").addEventListener("click", followLink);
byId("more").addEventListener("click", () => list.showMore().then(showState, refresh));
byId("newer").addEventListener("click", async () => {
  list.release();
  await followAddress();
  byId("recent").scrollIntoView();
});
byId("pause").addEventListener("click", () => {
  isPaused = !isPaused;
  byId("pause").setAttribute("aria-pressed", isPaused);
  showState();
  refresh();
});
byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  useToken(byId("token").value);
  byId("token").value = "";
  refresh();
});
list.listen(showState, refresh);
addEventListener("popstate", followAddress);
document.addEventListener("visibilitychange", () => document.hidden || !byId("sign-in").hidden || refresh());

// A fragment reaches no server and no log.
if (location.hash.startsWith("#token=")) {
  useToken(new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token"));
  history.replaceState(null, "", location.pathname + location.search);
}
followAddress();
