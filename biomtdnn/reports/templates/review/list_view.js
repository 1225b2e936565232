// Draws the list of summaries, a hundred at a time.

const LIST_LENGTH = 100;
const GROUPS = { flagged: "Flagged, most risk first", passed: "Not flagged", broken: "Not checked" };
let listButtons = new Map();

/** Give the part of the list that holds the shown summary. */
function listPage() {
  const first = Math.floor(Math.max(state.listed.indexOf(state.summary), 0) / LIST_LENGTH) * LIST_LENGTH;
  return { first, summaries: state.listed.slice(first, first + LIST_LENGTH) };
}

function turnList(step) {
  const summary = state.listed[listPage().first + step * LIST_LENGTH];
  if (summary) update(opening(summary));
}

function listItems(summaries) {
  listButtons = new Map();
  return summaries.map((summary, place) => {
    const button = element(
      "button",
      { className: summary.group, onclick: () => update(opening(summary)) },
      element("span", { className: "text" }, summary.id),
      element("span", { className: "heading" }, overviewWords(summary)),
      element("span", { className: "own" }),
    );
    listButtons.set(summary, button);
    const startsGroup = !SETTINGS.served && summary.group !== summaries[place - 1]?.group;
    return element("li", {}, startsGroup && element("h3", {}, GROUPS[summary.group]), button);
  });
}

function progressWords(summary) {
  const { all, flags } = state.progress.of(summary);
  if (!all) return "";
  return flags && flags === flagsIn(summary) ? `Done: ${number(all)} judged` : `${number(all)} judged`;
}

views.push(() => {
  const { first, summaries } = listPage();
  const isNew = redraw(part("summaries"), summaries, () => listItems(summaries));
  for (const [summary, button] of listButtons) {
    const isShown = summary === state.summary;
    if (isShown && (isNew || !button.ariaCurrent)) bringIntoView(part("summaries"), button);
    // One stop for the Tab key, or a hundred rows would stand between it and the summary.
    Object.assign(button, { ariaCurrent: isShown ? "true" : null, tabIndex: isShown ? 0 : -1 });
    write(button.lastChild, progressWords(summary));
  }
  if (SETTINGS.served) return;
  const total = state.listed.length;
  const range =
    total > LIST_LENGTH ? `${number(first + 1)}\u2013${number(first + summaries.length)} of ${number(total)}` : "";
  write(
    part("listed"),
    state.isSearching
      ? "Searching\u2026"
      : range || (total ? counted(total, "summary", "summaries") : "No summary matches."),
  );
  Object.assign(part("earlier"), { hidden: !range, ariaDisabled: String(!first) });
  Object.assign(part("later"), { hidden: !range, ariaDisabled: String(first + LIST_LENGTH >= total) });
});
