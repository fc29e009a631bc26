// The totals and each agent's chart.
import { href } from "./address.js";
import {
  agentName, agentText, byId, clock, counted, duration, html, number, percent, reconcile, svg, typeName,
} from "./elements.js";

const WIDTH = 360;
const HEIGHT = 80;

export function showOverview(overview, chosen) {
  showTotals(overview);
  // One scale for all, so that the charts compare.
  const shares = overview.agents.flatMap((agent) =>
    agent.windows.map((own) => (own.hallucinated + own.unverifiable) / own.total));
  const top = [0.1, 0.25, 0.5].find((step) => step >= Math.max(1.2 * overview.alert_rate, ...shares)) ?? 1;
  const keyOf = (agent) => JSON.stringify([agent, top, agent.key === chosen]);
  reconcile(byId("agents"), overview.agents, keyOf, (agent) => agentCard(agent, overview, top, agent.key === chosen));
  const some = overview.agent_count > overview.agents.length;
  byId("agents-note").textContent = `${duration(overview.window_seconds)} a bar` +
    (some ? `, for the worst ${overview.agents.length} of ${number(overview.agent_count)} agents` : "");
}

function showTotals({ totals }) {
  const share = (count) => (totals.total ? percent(count / totals.total) : "–");
  const excused = totals.false_alarms ? `, less ${counted(totals.false_alarms, "false alarm")}` : "";
  const tiles = [
    ["Turns", number(totals.total), "in the charts", ""],
    ["Hallucinated", share(totals.hallucinated), counted(totals.hallucinated + totals.false_alarms, "turn") + excused, "hallucinated"],
    ["Unverifiable", share(totals.unverifiable), counted(totals.unverifiable, "turn"), "unverifiable"],
    ["Dead letters", number(totals.dead_letters), "not scored", "dead_letters"],
  ];
  reconcile(byId("totals"), tiles, String, ([name, figure, note, status]) => html("li", {}, html(
    "a", { class: "card", href: href({ status }), "data-focus": name },
    html("span", {}, name), html("span", {}, html("b", {}, figure), " ", note),
  )));
}

function agentCard(agent, overview, top, isChosen) {
  const span = overview.chart_windows * overview.window_seconds;
  const types = Object.entries(agent.types).sort((one, other) => other[1] - one[1]).slice(0, 2);
  const notes = [counted(agent.total, "turn"), ...types.map(([type, count]) => `${typeName(type)} ${number(count)}`)];
  const withSeconds = overview.window_seconds < 60;
  return html(
    "li", { class: `card${agent.firing ? " alert" : ""}${isChosen ? " chosen" : ""}` },
    html("div", { class: "title" },
      html("a", { href: href({ agent: !isChosen && agent.key }), "data-focus": agent.key, "aria-current": isChosen }, agentName(agent)),
      agent.firing && html("span", { class: "badge firing" }, "firing"),
      html("b", { title: "The hallucinated share of all turns in this chart" }, percent(agent.hallucinated / agent.total),
        html("small", {}, " overall"))),
    html("p", { class: "muted" }, notes.join(" · ")),
    html("div", { class: "plot" },
      html("div", { class: "scale", "aria-hidden": "true" }, html("span", {}, percent(top)), html("span", {}, "0")),
      html("div", { class: "chart" }, chart(agent, overview, span, top), windowLinks(agent, span)),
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
    return svg("g", { class: own.total < overview.min_count ? "few" : "" },
      bar("traffic", 0, top), bar("hallucinated", 0, wrong), bar("unverifiable", wrong, wrong + own.unverifiable / own.total));
  });
  const last = agent.windows.at(-1);
  const label = `${agentText(agent)}: ${last.hallucinated} of ${counted(last.total, "turn")} hallucinated in its last window`;
  return svg(
    "svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": label }, bars,
    svg("line", { class: "limit", x1: 0, x2: WIDTH, y1: y(overview.alert_rate), y2: y(overview.alert_rate) }),
  );
}

// They lie over the bars. Tab reaches the last, and the arrow keys the others.
function windowLinks(agent, span) {
  const links = agent.windows.map((own, at) => {
    const said = `${clock(own.start)}: ${own.hallucinated} hallucinated and ${own.unverifiable} unverifiable ` +
      `of ${counted(own.total, "turn")}`;
    const status = ["hallucinated", "unverifiable"].find((kind) => own[kind]);
    const link = html("a", {
      href: href({ agent: agent.key, status, from: own.start, to: own.end }), title: said, "aria-label": said,
      tabindex: at === agent.windows.length - 1 ? 0 : -1, "data-focus": `${agent.key} ${own.start}`,
    });
    link.style.left = `${(100 * (own.start - agent.end + span)) / span}%`;
    link.style.width = `${(100 * (own.end - own.start)) / span}%`;
    return link;
  });
  // Where no bar is.
  const rest = html("a", { class: "rest", href: href({ agent: agent.key }), tabindex: -1, "aria-hidden": "true" });
  const layer = html("div", { class: "windows" }, links);
  layer.addEventListener("keydown", ({ key, target }) =>
    ({ ArrowLeft: target.previousSibling, ArrowRight: target.nextSibling })[key]?.focus());
  return [rest, layer];
}
