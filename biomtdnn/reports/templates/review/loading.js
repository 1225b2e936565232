// Reads downloads back. A line counts only where the page has its very source and sentence, whatever its ids say.

const VERDICT_NAMES = new Map(Object.entries(SETTINGS.labels).map(([verdict, label]) => [label, verdict]));
const LEFT_OUT = {
  unreadable: "could not be read",
  later: "came from a later version of biomtdnn",
  foreign: "matched no single sentence or omission here",
  repeated: "gave a second verdict on one sentence or omission",
};

const textsOf = ({ note, notes }) => JSON.stringify(notes ? notes.map((one) => one.text) : [note]);

function summariesBySource() {
  const [summaries, texts] = [new Map(), new Map()];
  for (const summary of state.summaries.values()) {
    const { source } = summary.contents;
    if (!texts.has(source)) texts.set(source, textsOf(source.given));
    if (!summaries.has(texts.get(source))) summaries.set(texts.get(source), []);
    summaries.get(texts.get(source)).push(summary);
  }
  return summaries;
}

function findingFor(line, summaries) {
  const isAbout = ({ omission, text, previous, summary }) =>
    line.omission
      ? omission &&
        summary.body.text === line.summary &&
        ["start", "end", "note", "text"].every((key) => omission[key] === line.omission[key])
      : !omission && text === line.statement && previous === (line.previous ?? previous);
  let found = summaries.flatMap((summary) => summary.body.findings.filter(isAbout));
  // Ids only choose among findings with the same texts.
  const [row, place] = String(line.id).split("-");
  for (const fits of [
    (one) => one.summary.id === line.note_id,
    (one) => one.place === place,
    (one) => `${one.summary.row}` === row,
  ]) {
    if (found.some(fits)) found = found.filter(fits);
  }
  return found.length === 1 ? found[0] : undefined;
}

/** Give a line's finding and verdict, or the `fault` for which it is left out. */
function readLine(text, bySource) {
  try {
    const line = JSON.parse(text);
    if (line.format > FORMAT) return { fault: "later" };
    const label = line.omission
      ? ["omitted", "dismissed"].find((one) => one === line.label)
      : VERDICT_NAMES.get(line.label);
    if (!label) return { fault: "unreadable" };
    const finding = findingFor(line, bySource.get(textsOf(line)) ?? []);
    if (!finding) return { fault: "foreign" };
    const passages = (line.evidence ?? []).map((place) => finding.summary.body.source.passageAt(place));
    if (passages.includes(undefined)) return { fault: "unreadable" };
    return {
      finding,
      verdict: { label, passages },
      reviewer: String(line.reviewer ?? ""),
      isOwnRow: finding.summary.id === line.note_id,
    };
  } catch {
    return { fault: "unreadable" };
  }
}

/** Give each reviewer's verdicts in a file, by finding, and a sentence on each kind of line that was left out. */
async function readDownload(file, bySource) {
  const texts = (await file.text().catch(() => "?")).split("\n").filter((text) => text.trim());
  const lines = texts.map((text) => readLine(text, bySource));
  const [reviewers, faults] = [new Map(), lines.map((line) => line.fault)];
  for (const { finding, verdict, reviewer } of lines
    .filter((line) => !line.fault)
    .sort((one, other) => other.isOwnRow - one.isOwnRow)) {
    if (!reviewers.has(reviewer)) reviewers.set(reviewer, new Map());
    const earlier = reviewers.get(reviewer).get(finding);
    if (!earlier) reviewers.get(reviewer).set(finding, verdict);
    else if (earlier.label !== verdict.label) faults.push("repeated");
  }
  const loaded = [...reviewers.values()].reduce((sum, verdicts) => sum + verdicts.size, 0);
  const remarks = Object.entries(LEFT_OUT).flatMap(([fault, words]) => {
    const count = faults.filter((one) => one === fault).length;
    return count ? [`Left out: ${counted(count, "line")} that ${words}.`] : [];
  });
  return { reviewers, remarks: [`${file.name}: ${counted(loaded, "verdict")} loaded.`, ...remarks] };
}

/** Add a file's verdicts to the clinician's own, and count those on which the page says otherwise. */
function takeAsOwn(loaded) {
  let differing = 0;
  for (const [finding, verdict] of loaded) {
    const own = state.verdicts.of(finding);
    if (own.label && own.label !== verdict.label) differing += 1;
    else {
      state.verdicts.give(finding, withPassages(verdict, own.passages));
      state.verdicts.markSaved(finding, verdict);
    }
  }
  return differing;
}

function withColleague(colleagues, name, loaded) {
  const labels = new Map(Array.from(loaded, ([finding, verdict]) => [finding, verdict.label]));
  // Every download has the same file name, so a name that is taken need not be the same person's.
  const twins = colleagues.filter((one) => one.given === name).length;
  return [...colleagues, { given: name, name: twins ? `${name} (${twins + 1})` : name, labels }];
}

async function loadDownloads(files, areOwn) {
  const [bySource, said, { verdicts }] = [summariesBySource(), [], state];
  let { colleagues } = state;
  for (const file of files) {
    const { reviewers, remarks } = await readDownload(file, bySource);
    said.push(...remarks);
    for (const [reviewer, loaded] of reviewers) {
      if (areOwn && reviewers.size === 1 && reviewer && !verdicts.reviewer) changeReviewer(reviewer);
      const isOwn = areOwn && (reviewer === verdicts.reviewer || (!reviewer && reviewers.size === 1));
      const differing = isOwn ? takeAsOwn(loaded) : 0;
      if (differing)
        said.push(`This page had another verdict on ${number(differing)} of them, and keeps it. Both are shown.`);
      if (areOwn && !isOwn)
        said.push(
          `Those of ${reviewer || "someone without a name"} are shown beside yours, and are not taken as yours.`,
        );
      if (differing || !isOwn)
        colleagues = withColleague(colleagues, isOwn ? file.name : reviewer || file.name, loaded);
    }
  }
  update({ ...choosing(state.finding), colleagues, notice: said.join(" ") });
}
