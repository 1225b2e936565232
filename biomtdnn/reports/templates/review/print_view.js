// Lays the listed summaries out for paper, each whole: findings, reasons, passages, verdicts and source.

function printedFinding(finding) {
  const { source } = finding.summary.body;
  const passages = passagesOf(finding).filter((one) => finding.flagged || one.label === "pointed");
  const quotes = passages.map((one) =>
    finding.omission ? noteName(source, one.note) : `${passageHeading(source, one)}: \u201c${source.quote(one)}\u201d`,
  );
  return element(
    "li",
    { className: findingLook(finding) },
    sectionHeading(finding),
    ...findingParts(finding),
    ...quotes.map((quote) => element("span", { className: "reason" }, quote)),
    element("span", { className: "own" }, peoplesVerdicts(finding)),
  );
}

function printedSummary(summary) {
  const { body } = summary;
  const { source } = body;
  const list = (findings) => element("ol", {}, ...findings.map(printedFinding));
  const notes = source.notes.flatMap(({ text }, note) => [
    element("h3", {}, dotted("Source", noteName(source, note))),
    element("div", { className: "block" }, text),
  ]);
  return element(
    "article",
    {},
    element("h2", {}, dotted(summary.id, overviewWords(summary))),
    ...warningsOn(summary).map((warning) => element("p", { className: "warning" }, warning)),
    ...(body.error
      ? []
      : [
          element("h3", {}, omissionsHeading(body)),
          list(body.omissions),
          element("h3", {}, "Sentences"),
          list(body.sentences),
          ...notes,
        ]),
  );
}

function preparePrint() {
  const { first, summaries } = listPage();
  const range = `${number(first + 1)} to ${number(first + summaries.length)} of the ${number(state.listed.length)}`;
  const held = summaries.length ? `This printout holds summaries ${range} in the list.` : "No summary matches.";
  const isPart = summaries.length < state.summaries.size;
  const remark = `${held} The page has ${number(state.summaries.size)}: turn or widen the list to print others.`;
  part("printout").replaceChildren(
    ...(isPart ? [element("p", { className: "warning" }, remark)] : []),
    ...summaries.map(printedSummary),
  );
}

addEventListener("beforeprint", preparePrint);
matchMedia("print").addEventListener("change", ({ matches }) => matches && preparePrint());
addEventListener("afterprint", () => part("printout").replaceChildren());
