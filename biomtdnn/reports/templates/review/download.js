// Writes the clinician's verdicts as corrections.jsonl, whose format is in docs/check/page.md.

const FORMAT = 2;

function lineFor({ finding, verdict }, reviewer, premises) {
  const { summary, omission } = finding;
  const { source, text } = summary.body;
  const line = {
    format: FORMAT,
    id: `${summary.row}-${finding.place}`,
    note_id: summary.id,
    reviewer,
    ...source.given,
  };
  if (omission) return { ...line, label: verdict.label, omission, summary: text };
  const quotes = (passages) => passages.map((one) => source.quote(one));
  const gathered = premises[finding.place - 1] || quotes(finding.passages).join(" ");
  const pointed = quotes(pointedAt(verdict)).filter((quote) => !gathered.includes(quote));
  return {
    ...line,
    label: SETTINGS.labels[verdict.label],
    statement: finding.text,
    previous: finding.previous,
    evidence: pointedAt(verdict).map((one) => source.placeOf(one)),
    premise: [...pointed, gathered].join(" ").trim() || source.notes.map((note) => note.text).join("\n\n"),
    hypothesis: finding.text,
  };
}

function inFileOrder({ finding: one }, { finding: other }) {
  const placeOf = (finding) => finding.summary.body.findings.indexOf(finding);
  return (
    Boolean(one.omission) - Boolean(other.omission) ||
    one.summary.row - other.summary.row ||
    placeOf(one) - placeOf(other)
  );
}

/** A browser does not tell a page whether its download was saved, so only the clinician can say that it was. */
async function download() {
  const [own, { reviewer }, premises] = [state.verdicts.on(state.summaries), state.verdicts, new Map()];
  const judged = own.filter((one) => one.verdict.label).sort(inFileOrder);
  try {
    for (const summary of new Set(judged.map((one) => one.finding.summary)))
      premises.set(summary, await summary.contents.premises());
    const lines = judged.map((one) => `${JSON.stringify(lineFor(one, reviewer, premises.get(one.finding.summary)))}\n`);
    const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
    element("a", { href, download: "corrections.jsonl" }).click();
    update({ download: reviewer === state.verdicts.reviewer ? own : null, notice: "" });
  } catch {
    update({
      download: null,
      notice: "The browser could not make the file. Your verdicts are still here, and are not saved.",
    });
  }
}

function confirmDownload(hasArrived) {
  for (const { finding, verdict } of hasArrived ? state.download : []) state.verdicts.markSaved(finding, verdict);
  update({
    download: null,
    notice: hasArrived ? "" : "Your verdicts are not saved. See whether the browser blocks downloads, and try again.",
  });
}
