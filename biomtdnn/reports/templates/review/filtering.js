// Narrows the list. It is not narrowed again as verdicts come, so that no summary vanishes under the reader.

const FILTERS = {
  all: () => true,
  open: hasOpenFlags,
  major: (summary) => summary.major > 0,
  omitted: (summary) => summary.omitted > 0,
  judged: (summary) => state.progress.of(summary).all > 0,
  disputed: (summary) => state.colleagues.length > 0 && summary.body.findings.some(isDisputed),
  broken: (summary) => summary.group === "broken",
};
const SLICE_MILLISECONDS = 25; // of searching, after which waiting keys are answered
let latestSearch = 0;

function patternFor(search) {
  const words = search
    .trim()
    .split(/\s+/)
    .map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return search.trim() ? new RegExp(words.join("\\s+"), "i") : null;
}

function mentions(summary, pattern) {
  if (pattern.test(summary.id)) return true;
  const { text, source } = summary.contents;
  return pattern.test(text) || source.notes.some((note) => pattern.test(note.text));
}

async function narrow(filter, search) {
  const [turn, pattern, listed] = [++latestSearch, patternFor(search), []];
  let began = performance.now();
  for (const summary of state.summaries.values()) {
    if (FILTERS[filter](summary) && (!pattern || mentions(summary, pattern))) listed.push(summary);
    if (performance.now() - began < SLICE_MILLISECONDS) continue;
    if (!state.isSearching) update({ isSearching: true });
    await new Promise((resume) => setTimeout(resume));
    if (turn !== latestSearch) return;
    began = performance.now();
  }
  const stays = !pattern && listed.includes(state.summary);
  update({ listed, isSearching: false, ...(!stays && opening(listed[0], (one) => pattern?.test(one.text))) });
}
