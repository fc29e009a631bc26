// An open verdict: the question, the answer beside what the tools returned, the marks and the rule that would mute it.
import { href } from "./address.js";
import { html, meter, typeName } from "./elements.js";

export const MARKS = {
  false_alarm: { name: "False alarm", key: "f" },
  true_catch: { name: "True catch", key: "t" },
  missed_error: { name: "Missed error", key: "m" },
};

export const chip = (type) => html("span", { class: `chip ${type}` }, typeName(type));
const part = (name, ...children) => html("div", { class: "part" }, html("h3", {}, name), children);

export function answer({ pieces, calls }) {
  if (pieces.length) {
    return html("bdi", {}, pieces.map(([text, type]) => (type ? html("mark", { class: type, title: typeName(type) }, text) : text)));
  }
  return html("i", { class: "muted" }, calls.length ? `Calls ${calls.join(", ")}` : "The answer's text is empty, or was left out.");
}

export function detail(verdict) {
  const notes = [
    ...verdict.spans.map(spanNote), ...verdict.findings.map(findingNote),
    ...verdict.unread.map(unreadNote), ...verdict.suppressed.map(mutedNote),
  ];
  const overall = verdict.score === null ? [] : [{ name: "overall", state: "scored", score: verdict.score }];
  const ids = { verdict: verdict.id, transcript: verdict.transcript_id, record: verdict.source, trace: verdict.trace_id };
  return [
    verdict.query && part("Question", html("p", { class: "question" }, html("bdi", {}, verdict.query))),
    html("div", { class: "beside" },
      html("div", { class: "said" },
        part("Answer", html("p", { class: "answer" }, answer(verdict))),
        verdict.reason && html("p", {}, "Not verified: ", verdict.reason),
        notes.length > 0 && html("ul", { class: "notes" }, notes),
        verdict.correction && part("Put right", html("p", { class: "correction" }, html("bdi", {}, verdict.correction))),
        marking(verdict),
        verdict.rules && offer(verdict.rules)),
      verdict.results.length > 0 && part("Evidence", html("ul", { class: "results" }, verdict.results.map(result)))),
    verdict.truncated && html("p", { class: "muted" }, "Parts of this verdict are left out."),
    html("dl", { class: "signals" }, [...overall, ...verdict.signals].map(signal)),
    html("p", { class: "muted ids" },
      html("a", { class: "permalink", href: href({ verdict: verdict.id, at: verdict.at }) }, "Link to this verdict"),
      Object.entries(ids).filter(([, id]) => id).map(([name, id]) => ` · ${name} ${id}`)),
  ].filter(Boolean);
}

// A long result scrolls in its box, and its marked field must not lie out of sight.
export function revealFields(body) {
  for (const box of body.querySelectorAll(".results pre")) {
    const field = box.querySelector("mark");
    if (field && field.offsetTop + 2 * field.offsetHeight > box.clientHeight) box.scrollTop = field.offsetTop - box.clientHeight / 2;
  }
}

function result(own) {
  const marked = (text, isMarked) => (isMarked ? html("mark", { class: "field" }, text) : text);
  const text = own.pieces.length > 0 && html("pre", { tabindex: 0 }, own.pieces.map((piece) => marked(...piece)));
  const beyond = own.beyond.map((fact) =>
    html("p", { class: "fact" }, fact.path && `${fact.path}: `, marked(fact.text, fact.is_contradicted)));
  const name = html("span", { class: "line" },
    html("code", { class: "tool" }, own.tool || own.source),
    own.outcome && html("span", { class: `badge outcome ${own.outcome}` }, own.outcome),
    own.tool && html("small", {}, own.source));
  const given = own.arguments && own.arguments !== "{}" && html("p", { class: "arguments" }, own.arguments);
  return html("li", { class: own.is_contradicted ? "contradicted" : "" }, name, given, text, beyond);
}

function marking({ labels }) {
  const button = (label, name, key) =>
    html("button", { type: "button", "data-label": label, "aria-keyshortcuts": key }, name, html("kbd", { "aria-hidden": "true" }, key));
  return html(
    "div", { class: "marking", role: "group", "aria-label": "Mark this verdict" },
    labels.map((label) => button(label, MARKS[label].name, MARKS[label].key)), button("", "Undo", "u"),
    html("span", { class: "saved", role: "status" }),
  );
}

function offer(rules) {
  const text = html("pre", { class: "rule" }, rules.like);
  const narrow = html("input", { type: "checkbox" });
  narrow.addEventListener("change", () => (text.textContent = narrow.checked ? rules.same : rules.like));
  const copy = html("button", { type: "button" }, "Copy");
  copy.addEventListener("click", async () => {
    getSelection().selectAllChildren(text);
    // Over plain HTTP there is no clipboard, and the selection has to do.
    await navigator.clipboard?.writeText(text.textContent).then(() => (copy.textContent = "Copied"), () => {});
  });
  return html(
    "details", { class: "offer" }, html("summary", {}, "The rule that would mute this"),
    html("p", { class: "muted" }, "Add it to the workers' ", html("code", {}, "--rules"), " file. It also mutes true catches of this kind."),
    text,
    html("p", { class: "line" }, copy, rules.same !== rules.like && html("label", {}, narrow, " Only these words")),
  );
}

function spanNote(span) {
  const said = span.text ? ["It said ", html("q", {}, html("bdi", {}, span.text))] : ["It said something"];
  if (!span.source) {
    const why = span.type === "missing_tool" ? ", which none of its tools can do." : ", which no evidence supports.";
    return html("li", {}, chip(span.type), html("span", {}, said, why));
  }
  const origin = span.tool ?? span.source;
  const place = span.path ? [html("code", { class: "path" }, span.path), " in ", origin] : [origin];
  const truth = span.value === null ? [" differs."] : [" is ", html("code", { class: "truth" }, span.value)];
  return html("li", {}, chip(span.type), html("span", {}, said, ", but ", place, truth));
}

const quoted = (text) => html("q", {}, html("bdi", {}, text));
const plainChip = (name) => html("span", { class: "chip plain" }, name);
const findingNote = (own) => html("li", {}, chip(own.type), html("span", {}, html("code", {}, own.call), " ", own.message));
const unreadNote = (text) => html("li", {}, plainChip("not read"), html("span", {}, quoted(text)));
const mutedNote = (own) =>
  html("li", {}, plainChip("muted"), html("span", {}, `${typeName(own.type)} `, quoted(own.text), ": ", own.reason));

function signal({ name, state, score, reason }) {
  const outcome = typeof score === "number" ? [html("b", {}, score.toFixed(2)), meter(score)] : [state, reason && `: ${reason}`];
  return html("div", { class: state }, html("dt", {}, name), html("dd", {}, outcome));
}
