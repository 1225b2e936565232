// The one model of the page. Every event changes it through `update`, and every view draws from it alone.

const state = {
  summaries: new Map(), // by key, in the list's order
  listed: [], // those that the filter and the search let through, as they were when last applied
  isSearching: false,
  summary: null, // the one that is shown
  finding: null, // its chosen sentence or omission, to which a verdict goes
  passage: 0, // the place among the finding's passages of the one that the source is scrolled to
  pointer: null, // while the clinician points at a passage, the one that Enter would take
  hint: "",
  // Without a secure connection, a browser does not hash, so the server's page has no safe name for a verdict.
  verdicts: new Verdicts(!SETTINGS.served || isSecureContext),
  colleagues: [], // other people's loaded verdicts, as {name, labels}, with the labels by finding
  download: null, // the verdicts in a file whose arrival is not yet confirmed
  notice: "",
};
const views = [];

function update(changes = {}) {
  Object.assign(state, changes);
  const own = state.verdicts.on(state.summaries);
  const judged = own.filter((one) => one.verdict.label);
  // With no verdict left, there is nothing that a download could save.
  const unsaved = judged.length ? own.filter((one) => !one.isSaved).length : 0;
  const bySummary = new Map();
  for (const { finding } of judged) {
    const counts = bySummary.get(finding.summary) ?? { all: 0, flags: 0 };
    bySummary.set(finding.summary, { all: counts.all + 1, flags: counts.flags + finding.flagged });
  }
  state.progress = { judged, unsaved, of: (summary) => bySummary.get(summary) ?? { all: 0, flags: 0 } };
  for (const draw of views) draw();
}

const flagsIn = (summary) => summary.flagged + (summary.omitted ?? 0);
const hasOpenFlags = (summary) => state.progress.of(summary).flags < flagsIn(summary);
const isOpen = (finding) => finding.flagged && !state.verdicts.of(finding).label;
const labelsOf = (finding) =>
  [state.verdicts.of(finding).label, ...state.colleagues.map((one) => one.labels.get(finding))].filter(Boolean);
const isDisputed = (finding) => new Set(labelsOf(finding)).size > 1;

/** List the passages of a finding: those that the clinician pointed at, and then the checker's. */
function passagesOf(finding) {
  const own = pointedAt(state.verdicts.of(finding)).map((one) => ({ ...one, label: "pointed" }));
  return [...own, ...finding.passages];
}

const choosing = (finding) => ({ finding, passage: 0, pointer: null, hint: "" });

/** Give the changes that show a summary, at the finding that most needs a look. */
function opening(summary, isWanted = () => false) {
  const findings = summary?.body.findings ?? [];
  const tests = [isWanted, isDisputed, isOpen, (one) => one.flagged, () => true];
  return { summary: summary ?? null, ...choosing(tests.map((test) => findings.find(test)).find(Boolean) ?? null) };
}

function choose(finding) {
  if (finding && finding !== state.finding) update({ summary: finding.summary, ...choosing(finding) });
}

function stepFinding(step) {
  const findings = state.summary.body.findings;
  choose(findings[findings.indexOf(state.finding) + step]);
}

function stepSummary(step) {
  const summary = state.listed[state.listed.indexOf(state.summary) + step];
  if (summary) update(opening(summary));
}

/** Go to the next flag that has no verdict: in this summary, and then round the list. */
function nextFlag() {
  const { findings } = state.summary.body;
  const next = state.listed.indexOf(state.summary) + 1;
  const round = [...state.listed.slice(next), ...state.listed.slice(0, next)];
  const later = findings.slice(findings.indexOf(state.finding) + 1);
  const finding = later.find(isOpen) ?? round.find(hasOpenFlags)?.body.findings.find(isOpen);
  if (!finding) update({ hint: "Every flag in this list has your verdict." });
  else if (finding === state.finding) update({ hint: "This is the last flag without your verdict." });
  else choose(finding);
}

function stepPassage() {
  if (state.finding) update({ passage: (state.passage + 1) % Math.max(passagesOf(state.finding).length, 1) });
}

function judge(label) {
  const { finding, verdicts } = state;
  if (!finding || state.isSearching) return; // the search's end may show another sentence at any moment
  const isForSentence = label in SETTINGS.labels;
  if (label && isForSentence === Boolean(finding.omission)) {
    update({
      hint: finding.omission
        ? "This is an omission: c confirms it, and d dismisses it."
        : "This is a sentence: press 1, 2 or 3.",
    });
    return;
  }
  verdicts.give(finding, label ? { label, passages: verdicts.of(finding).passages } : NO_VERDICT);
  const overrules = label === "supported" && finding.flagged && !verdicts.of(finding).passages.length;
  update({
    ...choosing(finding),
    hint: overrules ? "If the evidence shown misses it, point at the passage that says so." : "",
  });
}

function addPassages(passages) {
  const verdict = withPassages(state.verdicts.of(state.finding), passages);
  state.verdicts.give(state.finding, verdict);
  update({ ...choosing(state.finding), passage: verdict.passages.length - 1 });
}

function removePassage(place) {
  const { label, passages } = state.verdicts.of(state.finding);
  state.verdicts.give(state.finding, { label, passages: passages.filter((_, other) => other !== place) });
  update(choosing(state.finding));
}

function changeReviewer(name) {
  const { verdicts } = state;
  const [before, reviewer] = [verdicts.reviewer, name.trim().replace(/\s+/g, " ")];
  const unnamed = reviewer && !before ? verdicts.countUnnamed() : 0;
  const question = `This browser has ${counted(unnamed, "verdict")} given without a name. Put your name to that work?`;
  const hidden = reviewer !== before && before ? state.progress.judged.length : 0;
  verdicts.changeReviewer(reviewer, unnamed > 0 && confirm(question));
  const notice = hidden
    ? `Kept under the name ${before}: ${counted(hidden, "verdict")}. Type that name to see that work again.`
    : "";
  update({ ...choosing(state.finding), download: null, notice });
}

function forgetVerdicts() {
  const own = state.verdicts.on(state.summaries);
  const { judged, unsaved } = state.progress;
  const loss = unsaved ? ` Not in any download: ${counted(unsaved, "change")}.` : "";
  if (!confirm(`Remove your ${counted(judged.length, "verdict")} on this page from this browser?${loss}`)) return;
  for (const { finding } of own) state.verdicts.forget(finding);
  update({ ...choosing(state.finding), download: null, notice: "" });
}
