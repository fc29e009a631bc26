// Asks the monitor for news every two seconds, and keeps the filters in the address so that a view can be shared.
import { TYPES, agentText, byId, counted, html, reconcile } from "./elements.js";
import { showOverview } from "./overview.js";
import { isBeingRead, showVerdicts, showWaiting } from "./verdicts.js";

const PERIOD_MS = 2000;
const ROWS = 25;
const FILTERS = ["agent", "status", "type"];
// Behind by more records than this, the page says so.
const NOTABLE_LAG = 500;

const filters = Object.fromEntries(FILTERS.map((name) => [name, new URLSearchParams(location.search).get(name) ?? ""]));
let [limit, isPaused, timer, latestRequest] = [ROWS, false, 0, 0];

class Refused extends Error {}

async function get(path, query) {
  const token = sessionStorage.getItem("token");
  const reply = await fetch(`api/${path}?${new URLSearchParams(query)}`, {
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    signal: AbortSignal.timeout(15000),
  });
  if (reply.status === 401) throw new Refused();
  if (!reply.ok) throw new Error(`HTTP ${reply.status}`);
  return reply.json();
}

function say(state, text) {
  byId("health").className = state;
  if (byId("health").textContent !== text) byId("health").textContent = text;
}

function showOnly(id) {
  for (const own of ["sign-in", "empty", "board"]) byId(own).hidden = own !== id;
  byId("pause").hidden = id !== "board";
}

function show(overview, recent, isAsked) {
  const isEmpty = !overview.choices.length && !overview.totals.dead_letters && !overview.alert_count;
  showOnly(isEmpty ? (overview.problem ? null : "empty") : "board");
  byId("topic").textContent = overview.verdict_topic;
  document.title = `${overview.alert_count ? `(${overview.alert_count} firing) ` : ""}groundstream`;
  const skipped = overview.unreadable ? `, and skipped ${counted(overview.unreadable, "unreadable record")}` : "";
  if (overview.problem) say("stale", `Not live: ${overview.problem}`);
  else if (overview.lag > NOTABLE_LAG) say("stale", `Catching up on ${counted(overview.lag, "record")}`);
  else say(isPaused ? "" : "live", isPaused ? "Paused" : `Live${skipped}`);

  const choices = [{ key: "", text: "All agents" }, ...overview.choices.map((own) => ({ key: own.key, text: agentText(own) }))];
  if (!choices.some((own) => own.key === filters.agent)) choices.push({ key: filters.agent, text: "An agent with no recent turns" });
  reconcile(byId("agent"), choices, (own) => own.key + own.text, (own) => html("option", { value: own.key }, own.text));
  for (const name of FILTERS) if (isAsked) byId(name).value = filters[name];
  showOverview(overview, filters.agent);
  if (isAsked || !isBeingRead()) showVerdicts(recent, (id) => get("verdict", { id }));
  else showWaiting(recent);
}

async function refresh(isAsked) {
  clearTimeout(timer);
  const request = ++latestRequest;
  try {
    const replies = await Promise.all([get("overview", { agent: filters.agent }), get("verdicts", { ...filters, limit })]);
    if (request === latestRequest) show(...replies, isAsked);
  } catch (error) {
    if (error instanceof Refused) return askForToken();
    console.error(error);
    say("stale", "Not live: the monitor does not answer");
  }
  if (request === latestRequest && !isPaused) timer = setTimeout(() => document.hidden || refresh(false), PERIOD_MS);
}

function askForToken() {
  byId("refusal").textContent = sessionStorage.getItem("token") ? "That token is not the right one." : "";
  sessionStorage.removeItem("token");
  say("", "Locked");
  showOnly("sign-in");
  byId("token").focus();
}

function useToken(token) {
  // Nothing else can travel in a header.
  sessionStorage.setItem("token", token.trim().replace(/[^!-~]/g, "?"));
}

function filter(change) {
  Object.assign(filters, change);
  limit = ROWS;
  const query = new URLSearchParams(Object.entries(filters).filter(([, value]) => value)).toString();
  history.replaceState(null, "", query ? `?${query}` : location.pathname);
  return refresh(true);
}

byId("type").append(...Object.entries(TYPES).map(([value, text]) => html("option", { value }, text)));
for (const name of FILTERS) byId(name).addEventListener("change", () => filter({ [name]: byId(name).value }));
byId("board").addEventListener("click", async ({ target }) => {
  const { agent, status } = target.closest("button[data-agent]")?.dataset ?? {};
  if (status) {
    await filter({ agent, status, type: "" });
    byId("recent").scrollIntoView();
    byId("agent").focus({ preventScroll: true });
  } else if (agent) {
    filter({ agent: agent === filters.agent ? "" : agent });
  }
});
byId("more").addEventListener("click", () => {
  limit += ROWS;
  refresh(true);
});
byId("pause").addEventListener("click", () => {
  isPaused = !isPaused;
  byId("pause").setAttribute("aria-pressed", isPaused);
  refresh(false);
});
byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  useToken(byId("token").value);
  byId("token").value = "";
  refresh(true);
});
document.addEventListener("visibilitychange", () => document.hidden || isPaused || refresh(false));

// A fragment reaches no server and no log.
if (location.hash.startsWith("#token=")) {
  useToken(new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token"));
  history.replaceState(null, "", location.pathname + location.search);
}
refresh(true);
