// The totals, the alerts, each agent's chart and the contradicted fields.
import {
  agentName, agentText, byId, clock, counted, duration, html, meter, number, percent, reconcile, svg, typeName,
} from "./elements.js";

const WIDTH = 360;
const HEIGHT = 80;

export function showOverview(overview, chosen) {
  showTotals(overview);
  const alerts = overview.alerts.length ? [...overview.alerts] : [{ id: "none" }];
  const hidden = overview.alert_count - overview.alerts.length;
  if (hidden) alerts.push({ id: `more-${hidden}`, hidden });
  reconcile(byId("alerts"), alerts, (alert) => alert.id, (alert) => alertItem(alert, overview));

  // One scale for all, so that the charts compare.
  const shares = overview.agents.flatMap((agent) =>
    agent.windows.map((own) => (own.hallucinated + own.unverifiable) / own.total));
  const top = [0.1, 0.25, 0.5].find((step) => step >= Math.max(1.2 * overview.alert_rate, ...shares)) ?? 1;
  const keyOf = (agent) => JSON.stringify([agent, top, agent.key === chosen]);
  reconcile(byId("agents"), overview.agents, keyOf, (agent) => agentCard(agent, overview, top, agent.key === chosen));
  const some = overview.agent_count > overview.agents.length;
  byId("agents-note").textContent = `${duration(overview.window_seconds)} a bar` +
    (some ? `, for the worst ${overview.agents.length} of ${number(overview.agent_count)} agents` : "");

  const most = overview.fields[0]?.count;
  const fields = most ? overview.fields : [null];
  reconcile(byId("fields"), fields, (field) => JSON.stringify([field, most]), (field) => fieldItem(field, most));
}

function showTotals({ totals }) {
  const share = (count) => (totals.total ? percent(count / totals.total) : "–");
  const tiles = [
    ["Turns", number(totals.total), "in the charts"],
    ["Hallucinated", share(totals.hallucinated), counted(totals.hallucinated, "turn")],
    ["Unverifiable", share(totals.unverifiable), counted(totals.unverifiable, "turn")],
    ["Dead letters", number(totals.dead_letters), "not scored"],
  ];
  reconcile(byId("totals"), tiles, String, ([name, figure, note]) =>
    html("div", { class: "card" }, html("dt", {}, name), html("dd", {}, html("b", {}, figure), " ", note)));
}

function alertItem(alert, overview) {
  if (alert.hidden) return html("li", { class: "muted" }, `and ${number(alert.hidden)} more`);
  if (!alert.kind) {
    const rule = `more than ${percent(overview.alert_rate)} of an agent's turns in a window of ` +
      `${duration(overview.window_seconds)} are hallucinated, once it has ${number(overview.min_count)}`;
    return html("li", { class: "card calm" }, html("b", {}, "Nothing is firing."), html("span", {}, `An alert fires when ${rule}.`));
  }
  const ofLetters = alert.kind === "dead_letters";
  const what = ofLetters ? "records were dead letters" : `turns were ${alert.kind}`;
  return html(
    "li", { class: "card alert" },
    html("span", { class: "badge firing" }, "firing"),
    ofLetters ? html("span", { class: "agent" }, "the workers") : agentName(alert),
    html("span", { class: "figures" },
      `${number(alert.count)} of ${number(alert.total)} ${what} (${percent(alert.rate)}), ` +
      `over the limit of ${percent(alert.threshold)}`),
    html("span", { class: "muted" }, `since ${clock(Date.parse(alert.time) / 1000)}`),
    !ofLetters && html("button", { type: "button", "data-agent": alert.key, "data-status": alert.kind }, "Show turns"),
  );
}

function agentCard(agent, overview, top, isChosen) {
  const span = overview.chart_windows * overview.window_seconds;
  const types = Object.entries(agent.types).sort((one, other) => other[1] - one[1]).slice(0, 2);
  const notes = [counted(agent.total, "turn"), ...types.map(([type, count]) => `${typeName(type)} ${number(count)}`)];
  const withSeconds = overview.window_seconds < 60;
  return html(
    "li", { class: `card${agent.firing ? " alert" : ""}${isChosen ? " chosen" : ""}` },
    html("div", { class: "title" },
      html("button", { type: "button", class: "plain", "data-agent": agent.key, "aria-pressed": isChosen }, agentName(agent)),
      agent.firing && html("span", { class: "badge firing" }, "firing"),
      html("b", { title: "The hallucinated share of all turns in this chart" }, percent(agent.hallucinated / agent.total),
        html("small", {}, " overall"))),
    html("p", { class: "muted" }, notes.join(" · ")),
    html("div", { class: "plot" },
      html("div", { class: "scale", "aria-hidden": "true" }, html("span", {}, percent(top)), html("span", {}, "0")),
      chart(agent, overview, span, top),
      html("div", { class: "axis" },
        html("span", {}, clock(agent.end - span, withSeconds)), html("span", {}, clock(agent.end, withSeconds)))),
  );
}

function chart(agent, overview, span, top) {
  const x = (time) => Math.max(0, (WIDTH * (time - agent.end + span)) / span);
  const y = (share) => HEIGHT * (1 - share / top);
  const bars = agent.windows.map((own) => {
    const place = { x: x(own.start) + 1, width: Math.max(1, x(own.end) - x(own.start) - 2) };
    const bar = (name, from, to) => svg("rect", { ...place, class: name, y: y(to), height: y(from) - y(to) });
    const wrong = own.hallucinated / own.total;
    const said = `${clock(own.start)}: ${own.hallucinated} hallucinated and ${own.unverifiable} unverifiable ` +
      `of ${counted(own.total, "turn")}`;
    return svg("g", { class: own.total < overview.min_count ? "few" : "" }, svg("title", {}, said),
      bar("traffic", 0, top), bar("hallucinated", 0, wrong), bar("unverifiable", wrong, wrong + own.unverifiable / own.total));
  });
  const last = agent.windows.at(-1);
  const label = `${agentText(agent)}: ${last.hallucinated} of ${counted(last.total, "turn")} hallucinated in its last window`;
  return svg(
    "svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": label }, bars,
    svg("line", { class: "limit", x1: 0, x2: WIDTH, y1: y(overview.alert_rate), y2: y(overview.alert_rate) }),
  );
}

function fieldItem(field, most) {
  if (!field) return html("li", { class: "muted" }, "No field has been contradicted.");
  return html("li", {}, html("code", {}, field.path), html("b", {}, number(field.count)), agentName(field), meter(field.count / most));
}
