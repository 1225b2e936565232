// Draws a summary's omissions and sentences, and the bar of verdicts under them.
// Choosing a finding moves nothing here, so the second click of a double-click lands where the first did.

let findingButtons = new Map();

function findingList(findings) {
  const items = findings.map((finding) => {
    const onchoose = () => choose(finding);
    const properties = { className: findingLook(finding), onclick: onchoose, onfocus: onchoose };
    const button = element("button", properties, ...findingParts(finding), element("span", { className: "own" }));
    findingButtons.set(finding, button);
    return element("li", {}, sectionHeading(finding), button);
  });
  return items.length > 0 && element("ol", {}, ...items);
}

function summaryParts(summary) {
  findingButtons = new Map();
  const { body } = summary;
  const warnings = warningsOn(summary).map((warning) => element("p", { className: "warning" }, warning));
  if (body.error) return warnings;
  return [
    ...warnings,
    element("h3", { className: body.coverage === null ? "unlooked" : "" }, omissionsHeading(body)),
    findingList(body.omissions),
    element(
      "h3",
      {},
      summary.checked
        ? `${summary.flagged} of ${counted(summary.checked, "sentence")} flagged`
        : "No sentence was checked",
    ),
    findingList(body.sentences),
  ];
}

function drawBar(finding) {
  const own = finding ? state.verdicts.of(finding) : NO_VERDICT;
  part("bar").dataset.for = finding?.omission ? "omission" : "sentence";
  for (const button of part("bar").querySelectorAll("[data-label]")) {
    Object.assign(button, {
      ariaPressed: String(own.label === button.dataset.label),
      disabled: !finding || state.isSearching,
    });
  }
  part("clear").ariaDisabled = String(!own.label);
  part("point").ariaDisabled = String(!takesPassages(own));
  part("point").ariaPressed = String(Boolean(state.pointer));
}

function focusFinding() {
  findingButtons.get(state.finding)?.focus({ preventScroll: true });
}

views.push(() => {
  const { summary, finding } = state;
  part("summary").hidden = part("source-side").hidden = !summary;
  if (!summary) return;
  const pane = part("findings");
  write(part("summary-title"), SETTINGS.served ? `Text of ${summary.id.toLowerCase()}` : `Summary ${summary.id}`);
  const isNew = redraw(pane, [summary], () => summaryParts(summary));
  if (isNew) pane.scrollTop = 0;
  for (const [one, button] of findingButtons) {
    write(button.lastChild, peoplesVerdicts(one));
    // One that was clicked, or reached by Tab, is in sight already.
    if (one === finding && !button.ariaCurrent && (isNew || !button.matches(":focus, :hover")))
      bringIntoView(pane, button);
    button.ariaCurrent = one === finding ? "true" : null;
  }
  drawBar(finding);
});
