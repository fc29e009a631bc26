// One row of the list: a verdict, which opens and takes marks, or a dead letter.
import { Declined, get, post } from "./client.js";
import { MARKS, answer, chip, detail, revealFields } from "./detail.js";
import { agentName, clock, html } from "./elements.js";

export function verdictRow(row) {
  const details = html(
    "details", { class: "verdict", "data-id": row.id, "data-at": row.at ?? "" },
    html("summary", {},
      html("span", { class: "line" },
        html("span", { class: `badge ${row.status}` }, row.status), agentName(row),
        html("span", { class: "types" }, row.types.map(chip), html("span", { class: "chip marked", hidden: "" })),
        html("time", { class: "muted" }, clock(row.time))),
      html("span", { class: "excerpt" }, answer(row))),
    html("div", { class: "detail" }),
  );
  showMark(details, row.mark);
  return html("li", {}, details);
}

export function letterRow(row) {
  return html("li", { class: "letter" },
    html("span", { class: "line" },
      html("span", { class: "badge unverifiable" }, row.code), html("code", {}, row.id), html("time", { class: "muted" }, clock(row.time))),
    row.message && html("p", {}, row.message),
    row.payload && html("pre", { tabindex: 0 }, row.payload));
}

// Fills an open verdict, or says why it cannot. Once it is filled, this only brings its mark up to date.
export async function load(details) {
  const body = details.querySelector(".detail");
  const say = (text) => "filled" in details.dataset || body.replaceChildren(html("p", { class: "muted waiting" }, text));
  const askedAt = performance.now();
  if (!body.firstChild) say("Loading…");
  try {
    const verdict = await get("verdict", { id: details.dataset.id, at: details.dataset.at });
    if (!("filled" in details.dataset)) {
      details.dataset.filled = "";
      body.replaceChildren(...detail(verdict));
      revealFields(body);
    }
    followMark(details, verdict.mark, askedAt);
  } catch (error) {
    say(error.status === 404 ? "This verdict is no longer on its topic." : "The monitor does not answer. This verdict will show when it does.");
  }
}

// A reply that set out before a mark was saved must not undo it.
export function followMark(details, label, askedAt) {
  if (askedAt > +(details.dataset.markedAt ?? 0)) showMark(details, label);
}

function showMark(details, label) {
  details.dataset.mark = label ?? "";
  const shown = details.querySelector(".marked");
  shown.hidden = !label;
  shown.textContent = label ? MARKS[label].name.toLowerCase() : "";
  for (const button of details.querySelectorAll("[data-label]")) {
    if (button.dataset.label) button.setAttribute("aria-pressed", button.dataset.label === label);
    else button.setAttribute("aria-disabled", !label);
  }
}

// An empty label undoes the mark, and so does the one that it has.
export async function mark(details, label) {
  const saved = details.querySelector(".saved");
  const wanted = label && label !== details.dataset.mark ? label : null;
  saved.className = "saved";
  saved.textContent = "Saving…";
  try {
    const reply = await post("marks", { id: details.dataset.id, at: details.dataset.at, label: wanted });
    details.dataset.markedAt = performance.now();
    showMark(details, reply.mark);
    saved.textContent = { false_alarm: "Saved, and left out of the rates.", null: "No mark." }[reply.mark] ?? "Saved.";
  } catch (error) {
    saved.className = "saved failed";
    saved.textContent = `Not saved: ${error instanceof Declined ? error.message : "the monitor does not answer."}`;
  }
}
