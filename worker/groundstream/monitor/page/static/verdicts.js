// The list of recent verdicts. A row opens to show the whole answer, what the tools returned, and each detector.
import { agentName, byId, clock, html, meter, number, reconcile, typeName } from "./elements.js";

export function showVerdicts({ verdicts, matching }, loadDetail) {
  const rows = verdicts.length ? verdicts : [null];
  reconcile(byId("verdicts"), rows, (row) => (row ? `id ${row.id}` : "none"), (row) =>
    row ? item(row, loadDetail) : html("li", { class: "muted none" }, "No recent verdict matches."));
  byId("more").hidden = matching <= verdicts.length;
  byId("verdicts-note").textContent = matching ? `The latest ${number(verdicts.length)} of ${number(matching)} held.` : "";
}

// The list holds still while someone reads it.
export function isBeingRead() {
  return Boolean(byId("verdicts").querySelector("details[open], summary:focus-visible"));
}

export function showWaiting({ verdicts }) {
  const shown = new Set([...byId("verdicts").children].map((node) => node.dataset.key));
  if (verdicts.some((row) => !shown.has(`id ${row.id}`))) {
    byId("verdicts-note").textContent = "Newer verdicts will show when you close this one or leave the list.";
  }
}

function item(row, loadDetail) {
  const body = html("div", { class: "detail" });
  const details = html(
    "details", { "data-id": row.id },
    html("summary", {},
      html("span", { class: "line" },
        html("span", { class: `badge ${row.status}` }, row.status), agentName(row),
        html("span", { class: "types" }, row.types.map(chip)), html("time", { class: "muted" }, clock(row.time))),
      html("span", { class: "excerpt" }, answer(row))),
    body,
  );
  details.addEventListener("toggle", async () => {
    if (!details.open) return;
    try {
      body.replaceChildren(...detail(await loadDetail(row.id)).filter(Boolean));
    } catch {
      body.replaceChildren(html("p", { class: "muted" }, "The monitor no longer holds this verdict, or does not answer."));
    }
  });
  return html("li", {}, details);
}

const chip = (type) => html("span", { class: `chip ${type}` }, typeName(type));

function answer({ pieces, calls }) {
  if (pieces.length) {
    return html("bdi", {}, pieces.map(([text, type]) => (type ? html("mark", { class: type, title: typeName(type) }, text) : text)));
  }
  return html("i", { class: "muted" }, calls.length ? `Calls ${calls.join(", ")}` : "The answer's text is empty, or was left out.");
}

function detail(verdict) {
  const notes = [...verdict.spans.map(spanNote), ...verdict.findings.map(findingNote)];
  const overall = verdict.score === null ? [] : [{ name: "overall", state: "scored", score: verdict.score }];
  return [
    html("p", { class: "answer" }, answer(verdict)),
    verdict.truncated && html("p", { class: "muted" }, "Parts of this verdict are left out."),
    verdict.reason && html("p", {}, "Not verified: ", verdict.reason),
    notes.length > 0 && html("ul", { class: "notes" }, notes),
    html("dl", { class: "signals" }, [...overall, ...verdict.signals].map(signal)),
    html("p", { class: "muted ids" }, `verdict ${verdict.id}`, verdict.transcript_id && ` · transcript ${verdict.transcript_id}`),
  ];
}

function spanNote(span) {
  const said = span.text ? ["It said ", html("q", {}, html("bdi", {}, span.text))] : ["It said something"];
  if (!span.source) {
    const why = span.type === "missing_tool" ? ", which none of its tools can do." : ", which no evidence supports.";
    return html("li", {}, chip(span.type), html("span", {}, said, why));
  }
  const place = span.path ? [html("code", { class: "path" }, span.path), " in ", span.source] : [span.source];
  const truth = span.value === null ? [" differs."] : [" is ", html("code", { class: "truth" }, span.value)];
  return html("li", {}, chip(span.type), html("span", {}, said, ", but ", place, truth));
}

function findingNote(finding) {
  return html("li", {}, chip(finding.type), html("span", {}, html("code", {}, finding.call), " ", finding.message));
}

function signal({ name, state, score, reason }) {
  const result = typeof score === "number" ? [html("b", {}, score.toFixed(2)), meter(score)] : [state, reason && `: ${reason}`];
  return html("div", { class: state }, html("dt", {}, name), html("dd", {}, result));
}
