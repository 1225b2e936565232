"use strict";
// Users' text enters the page only as text nodes. Offsets count code points, as Python's do.

const VERDICTS = ["supported", "contradicted", "not stated"];
const SIGNS = { supported: "\u2713", contradicted: "\u2717", "not stated": "?" };
const main = document.querySelector("main");
const TRAINING_LABELS = JSON.parse(main.dataset.labels);
const flagBelow = Number(main.dataset.flagBelow);
const part = (id) => document.getElementById(id);
const rows = [...document.querySelectorAll("script[type='application/json']")].map((one) => JSON.parse(one.textContent));
let rowAt = 0;
let sentenceAt = 0;
let hasUnsaved = false;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const support = (answer) => Math.min(...(answer.claims ?? [answer]).map((one) => one.probabilities.supported));
const percent = (share) => `${Math.round(100 * share)}%`;
const isFlagged = (verdict) => verdict.flagged;
const isChecked = (verdict) => verdict.checked;
const checkedIn = (row) => (row.verdicts ?? []).filter(isChecked);
const risk = (row) => (checkedIn(row).length ? 1 - Math.min(...checkedIn(row).map(support)) : 2);
const ownVerdicts = () => rows.flatMap((row) => (row.verdicts ?? []).filter((verdict) => verdict.own));

function marked(text, spans) {
  const letters = Array.from(text);
  const parts = [];
  let done = 0;
  for (const { start, end } of [...spans].sort((one, other) => one.start - other.start)) {
    if (end <= done) continue;
    const first = Math.max(start, done);
    parts.push(letters.slice(done, first).join(""), element("mark", {}, letters.slice(first, end).join("")));
    done = end;
  }
  return [...parts, letters.slice(done).join("")];
}

function setCurrent(list, place) {
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const button = list.children[place].firstChild;
  button.setAttribute("aria-current", "true");
  return button;
}

function showRows() {
  const items = rows.map((row, place) => {
    const flags = row.error ? "" : row.verdicts.filter(isFlagged).length;
    const checked = checkedIn(row).length;
    const state = checked ? `${flags ? "\u2691" : "\u2713"} ${flags} of ${checked} flagged` : "! Not checked";
    // One stop for the Tab key, or a thousand rows would stand between it and the summary.
    const button = element("button", { tabIndex: -1, onclick: () => showRow(place) }, row.id, element("span", { className: "note" }, state));
    return element("li", {}, button);
  });
  part("rows").replaceChildren(...items);
}

function showRow(place) {
  if (!rows[place]) return;
  const row = rows[place];
  part("rows").children[rowAt].firstChild.tabIndex = -1;
  rowAt = place;
  main.hidden = false;
  const button = setCurrent(part("rows"), place);
  button.tabIndex = 0;
  button.scrollIntoView({ block: "nearest" });
  part("summary-title").textContent = `Summary ${row.id}`;
  if (row.error) {
    part("sentences").replaceChildren(element("li", {}, `Not checked. ${row.error}`));
    part("note").replaceChildren();
    return;
  }
  part("sentences").replaceChildren(...row.verdicts.map(sentenceItem));
  const supports = row.verdicts.map(support);
  showSentence(supports.indexOf(Math.min(...supports)));
}

function heading(verdict) {
  const label = verdict.label ? `${SIGNS[verdict.label]} ${verdict.label}` : "? no verdict";
  const words = isChecked(verdict) ? [label, `support ${percent(support(verdict))}`] : ["\u2013 not checked"];
  if (verdict.severity === "major") words.push("could change care");
  if (verdict.conflicting) words.push("the note says both");
  if (verdict.truncated) words.push("too long to read whole");
  if (verdict.own) words.push(`you: ${SIGNS[verdict.own]} ${verdict.own}`);
  return (isFlagged(verdict) ? "\u2691 " : "") + words.join(" \u00b7 ");
}

function sentenceItem(verdict, place) {
  const failing = verdict.claims.filter((claim) => support(claim) <= flagBelow);
  const title = element("span", { className: "verdict" }, heading(verdict));
  const button = element("button", { onclick: () => showSentence(place) }, title, ...marked(verdict.statement, verdict.spans.length ? verdict.spans : failing));
  return element("li", { className: isFlagged(verdict) ? "flagged" : isChecked(verdict) ? "" : "unchecked" }, button);
}

function detail(verdict) {
  const lines = verdict.claims.length > 1 ? verdict.claims.map((one) => `${SIGNS[one.label]} ${one.label}: ${one.text}`) : [];
  if (verdict.flagged || !isChecked(verdict)) lines.unshift(verdict.reason);
  const [first] = verdict.evidence;
  if (first) lines.push(`${first.label === "not stated" ? "Nearest in" : "From"} the note: \u201c${first.text}\u201d`);
  const choices = VERDICTS.map((label) => {
    const input = element("input", { type: "radio", name: "own", checked: verdict.own === label, onchange: () => correct(label) });
    return element("label", {}, input, ` ${label}`);
  });
  const form = element("fieldset", {}, element("legend", {}, "Your verdict:"), ...choices);
  return element("div", { id: "detail" }, ...lines.map((line) => element("p", {}, line)), form);
}

function showSentence(place) {
  const row = rows[rowAt];
  const verdict = row?.verdicts?.[place];
  if (!verdict) return;
  sentenceAt = place;
  const button = setCurrent(part("sentences"), place);
  part("detail")?.remove();
  button.after(detail(verdict));
  button.parentNode.scrollIntoView({ block: "nearest" });
  button.focus({ preventScroll: true });
  const note = part("note");
  note.replaceChildren(...marked(row.note, verdict.evidence));
  const deciding = [...note.querySelectorAll("mark")].find((mark) => mark.textContent === verdict.evidence[0].text);
  const shown = deciding ?? note.querySelector("mark");
  note.scrollTop = shown ? shown.offsetTop - note.clientHeight / 3 : 0;
}

function correct(label) {
  const verdict = rows[rowAt]?.verdicts?.[sentenceAt];
  if (!verdict) return;
  verdict.own = label;
  hasUnsaved = true;
  part("sentences").children[sentenceAt].querySelector(".verdict").textContent = heading(verdict);
  part("detail").querySelectorAll("input").forEach((input, place) => (input.checked = VERDICTS[place] === label));
  const count = ownVerdicts().length;
  Object.assign(part("download"), { disabled: !count, textContent: `Download my verdicts (${count})` });
}

// `adapt` and `review` read `note` and `statement`. `premise` and `hypothesis` make a plain pair for `train`.
function download() {
  const lines = rows.flatMap((row) =>
    (row.verdicts ?? []).flatMap((verdict, place) => {
      if (!verdict.own) return [];
      const premise = row.premises?.[place] || verdict.evidence.map((item) => item.text).join(" ") || row.note;
      const { statement } = verdict;
      const previous = row.verdicts[place - 1]?.statement ?? row.previous ?? "";
      const pair = { id: `${row.row}-${place + 1}`, premise, hypothesis: statement, label: TRAINING_LABELS[verdict.own] };
      return JSON.stringify({ ...pair, note_id: row.id, note: row.note, statement, previous }) + "\n";
    }),
  );
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  element("a", { href, download: "corrections.jsonl" }).click();
  hasUnsaved = false;
}

async function checkPasted(event) {
  event.preventDefault();
  const { note, summary, key } = Object.fromEntries(new FormData(event.target));
  part("status").textContent = "Checking\u2026";
  main.hidden = true; // the last verdicts are not about this text
  try {
    const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) };
    const reply = await fetch("verify", { method: "POST", headers, body: JSON.stringify({ note, statements: summary }) });
    const answer = await reply.json();
    if (!reply.ok) throw new Error(answer.error);
    rows.push({ row: rows.length + 1, id: String(rows.length + 1), note, verdicts: answer });
    const checked = answer.filter(isChecked).length;
    part("status").textContent = checked ? `${answer.filter(isFlagged).length} of ${checked} sentences flagged.` : "Not checked. The summary claims nothing.";
    showRows();
    showRow(rows.length - 1);
  } catch (error) {
    part("status").textContent = `Not checked. ${error.message}`;
  }
}

const KEYS = {
  j: () => showSentence(sentenceAt + 1),
  k: () => showSentence(sentenceAt - 1),
  // The server's page shows only the verdicts on the text that is in its form.
  ...(!part("paste") && { n: () => showRow(rowAt + 1), p: () => showRow(rowAt - 1) }),
  0: () => correct(undefined),
  ...Object.fromEntries(VERDICTS.map((label, place) => [place + 1, () => correct(label)])),
};

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.closest("#paste");
  if (!(isTyping || main.hidden || event.ctrlKey || event.metaKey || event.altKey)) KEYS[event.key]?.();
});
window.addEventListener("beforeunload", (event) => hasUnsaved && event.preventDefault());
part("download").onclick = download;
part("paste")?.addEventListener("submit", checkPasted);
rows.sort((one, other) => risk(other) - risk(one));
showRows();
showRow(0);
