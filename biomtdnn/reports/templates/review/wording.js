// Puts findings into words, for the screen and for paper. Each has a sign and a word as well as a colour.

const LABELS = {
  supported: "\u2713 Supported",
  contradicted: "\u2717 Contradicted",
  "not stated": "? Not stated",
  omitted: "\u2717 Confirmed",
  dismissed: "\u2713 Dismissed",
};
const PASSAGES = {
  supported: "Supports it",
  contradicted: "Says otherwise",
  "not stated": "Nearest passage",
  omitted: "Left out",
  pointed: "You pointed at",
};
const NOT_LOOKED_FOR = "Omissions were not looked for.";

function overviewWords({ group, fails, flagged, checked, omitted }) {
  if (group === "broken") return "! Not checked";
  const counts = dotted(
    fails && "Fails as a whole",
    checked && `${flagged} of ${checked} flagged`,
    omitted && `${omitted}\u00a0left\u00a0out`,
  );
  return `${group === "flagged" ? "\u2691" : "\u2713"} ${counts}`;
}

function findingHeading({ omission, verdict, severity, flagged }) {
  const weight = severity === "major" ? "could change care" : severity;
  if (omission) return dotted("\u2691 Left out", omission.kind, weight);
  if (!verdict.checked) return `\u2013 ${verdict.reason}`;
  const label =
    verdict.label === "supported" && flagged ? "Weakly supported" : (LABELS[verdict.label] ?? "? No verdict");
  return dotted(flagged ? `\u2691 ${label.replace(/^\W+/, "")}` : label, `support ${percent(verdict.support)}`, weight);
}

/** Mark the doubted words of a flagged sentence or, if the model names none, the claims that fail. */
function findingText({ text, verdict, flagged }) {
  if (!verdict) return [text];
  const failing = flagged ? verdict.claims.filter((claim) => claim.label !== "supported") : [];
  const statement = new OffsetText(text);
  const doubted = (flagged && verdict.spans.length ? verdict.spans : failing).map((span) => statement.inUnits(span));
  // A statement repeats its section's heading, which stands above it. That goes, unless the doubt is about it.
  const heading = verdict.section && text.startsWith(`${verdict.section}: `) ? verdict.section.length + 2 : 0;
  const from = doubted.some(({ end }) => end <= heading) ? 0 : heading;
  const spans = doubted.map(({ start, end }) => ({ start: start - from, end: end - from, look: "doubted" }));
  return marked(text.slice(from), spans);
}

function sectionHeading({ summary, verdict, place }) {
  const before = summary.body.sentences[place - 2]?.verdict.section;
  return verdict?.section && verdict.section !== before && element("h4", {}, verdict.section);
}

function findingParts(finding) {
  const { verdict, flagged } = finding;
  return [
    element("span", { className: "heading" }, findingHeading(finding)),
    element("span", { className: "text" }, ...findingText(finding)),
    verdict && flagged && element("span", { className: "reason" }, verdict.reason),
  ];
}

function findingLook({ flagged, severity, verdict }) {
  if (flagged) return severity === "minor" ? "flagged minor" : "flagged";
  return verdict.checked ? "supported" : "unchecked";
}

function peoplesVerdicts(finding) {
  const people = [
    ["You", state.verdicts.of(finding).label],
    ...state.colleagues.map((one) => [one.name, one.labels.get(finding)]),
  ];
  return dotted(
    ...people.map(([name, label]) => label && `${name}: ${LABELS[label]}`),
    isDisputed(finding) && "disputed",
  );
}

function noteName(source, place) {
  const { title, id, date } = source.notes[place];
  const when = date ? date.slice(0, 16).replace("T", " ") : "no date";
  return source.isRecord ? dotted(title || id || `Note ${place + 1}`, when) : "";
}

const passageHeading = (source, passage) => dotted(PASSAGES[passage.label], noteName(source, passage.note));

function warningsOn({ group, body: { error, problem, missingNotes } }) {
  const unchecked = group === "broken" && `Not checked. ${error ?? "The text claims nothing about the patient."}`;
  return [unchecked, problem && `This fails as a whole. ${problem}`, ...missingNotes].filter(Boolean);
}

function omissionsHeading({ omissions, coverage }) {
  if (coverage === null) return NOT_LOOKED_FOR;
  const kept = `${percent(coverage)} of the important facts kept`;
  return dotted(omissions.length ? `${omissions.length} left out, most harmful first` : "No omission found", kept);
}
