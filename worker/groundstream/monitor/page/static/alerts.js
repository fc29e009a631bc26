// Firing alerts, the patterns behind them, and the alerts that have ended.
import { href } from "./address.js";
import { agentName, byId, clock, counted, duration, html, number, percent, reconcile, sentence } from "./elements.js";

const seconds = (time) => Date.parse(time) / 1000;
const times = (count) => (count === 1 ? "once" : `${number(count)} times`);
const who = (alert) => (alert.kind === "dead_letters" ? html("span", { class: "agent" }, "the workers") : agentName(alert));
const view = (alert) => ({ agent: alert.kind !== "dead_letters" && alert.key, status: alert.kind });

function figures({ count, total }, kind) {
  const what = kind === "dead_letters" ? "records were dead letters" : `turns were ${kind}`;
  return `${number(count)} of ${number(total)} ${what} (${percent(count / total)})`;
}

export function showAlerts(overview) {
  const alerts = overview.alerts.length ? [...overview.alerts] : [{}];
  const hidden = overview.alert_count - overview.alerts.length;
  if (hidden) alerts.push({ hidden });
  reconcile(byId("alerts"), alerts, JSON.stringify, (alert) => alertItem(alert, overview));
  byId("patterns-section").hidden = !overview.patterns.length;
  reconcile(byId("patterns"), overview.patterns, JSON.stringify, (own) => patternItem(own, overview));
  const past = overview.history.length ? overview.history : [{ id: "none" }];
  reconcile(byId("history"), past, (alert) => alert.id, pastItem);
}

function alertItem(alert, overview) {
  if (alert.hidden) return html("li", { class: "muted" }, `and ${number(alert.hidden)} more`);
  if (!alert.kind) {
    const rule = `more than ${percent(overview.alert_rate)} of an agent's turns in a window of ` +
      `${duration(overview.window_seconds)} are hallucinated, once it has ${number(overview.min_count)}`;
    return html("li", { class: "card calm" }, html("b", {}, "Nothing is firing."), " ", html("span", {}, `An alert fires when ${rule}.`));
  }
  const { current, overall, top } = alert;
  const earlier = current && overall.total > current.total;
  return html(
    "li", { class: "card alert" },
    html("p", { class: "line" },
      html("span", { class: "badge firing" }, "firing"), who(alert),
      html("span", { class: "muted" }, `since ${clock(seconds(alert.time))}`)),
    html("p", { class: "figures" },
      html("b", {}, figures(current ?? alert, alert.kind)), ` in its latest window. The limit is ${percent(alert.threshold)}.`,
      earlier && ` In all, ${number(overall.count)} of ${number(overall.total)}.`),
    top && html("p", { class: "top" }, "Most often it ", sentence(top.wording), `: ${times(top.count)}.`),
    html("a", { class: "button", href: href({ ...view(alert), pattern: top?.pattern }), "data-focus": alert.id },
      alert.kind === "dead_letters" ? "Show dead letters" : "Show turns"),
  );
}

function patternItem(own, overview) {
  const target = href({ agent: own.key, status: "hallucinated", pattern: own.pattern });
  return html("li", {}, html(
    "a", { href: target, "data-focus": target },
    html("span", { class: "fault" }, agentName(own), " ", sentence(own.wording), ": ",
      html("b", {}, times(own.count)), ` since ${clock(own.since, overview.window_seconds < 60)}`),
    own.check && html("small", {}, `check: ${own.check}`),
  ));
}

function pastItem(alert) {
  if (!alert.kind) return html("li", { class: "muted" }, "No alert has ended yet.");
  const stretch = alert.kind === "dead_letters" ? {} : { from: seconds(alert.window.start), to: seconds(alert.last) };
  return html("li", {}, html(
    "a", { href: href({ ...view(alert), ...stretch }), "data-focus": alert.id },
    html("span", { class: "line" }, who(alert),
      html("span", { class: `badge ${alert.reason}` }, alert.reason === "quiet" ? "went quiet" : "recovered")),
    html("span", {}, figures(alert, alert.kind), alert.wording && [". It ", sentence(alert.wording)], "."),
    html("small", {}, `${clock(seconds(alert.window.start))} to ${clock(seconds(alert.last))}`),
  ));
}

export function showPrecision({ precision }) {
  byId("no-marks").hidden = precision.agents.length > 0;
  for (const [id, nameOf] of [["agents", agentName], ["checks", (own) => html("code", {}, own.check)]]) {
    const table = byId(`precision-${id}`);
    table.hidden = !precision[id].length;
    reconcile(table.tBodies[0], precision[id], JSON.stringify, (own) => html(
      "tr", {},
      html("th", { scope: "row" }, nameOf(own), own.missed_error > 0 && html("small", {}, counted(own.missed_error, "missed error"))),
      html("td", {}, number(own.true_catch)), html("td", {}, number(own.false_alarm)),
      html("td", {}, html("b", {}, own.precision === null ? "–" : percent(own.precision))),
    ));
  }
}
