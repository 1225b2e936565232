// Draws the source, and the chosen finding's passages above it and within it.

const BLOCK_LENGTH = 2000; // a long source is drawn in blocks, so that a key redraws only those whose marks change
let sourceBlocks = [];
let scrolledTo = "";

/** Cut a note after line ends, where a new block looks no different. */
function blocksOf(text, note) {
  const blocks = [];
  for (let start = 0, end; start < text.length; start = end) {
    end = text.indexOf("\n", start + BLOCK_LENGTH) + 1 || text.length;
    blocks.push({ note, start, end, node: element("div", { className: "block" }) });
  }
  return blocks;
}

function sourceParts(source) {
  const byNote = source.notes.map(({ text }, note) => blocksOf(text, note));
  sourceBlocks = byNote.flat();
  return byNote.flatMap((blocks, note) => [
    source.isRecord && element("h3", {}, noteName(source, note)),
    ...blocks.map((one) => one.node),
  ]);
}

function passageItem(source, passage, place) {
  const button = element(
    "button",
    { className: "passage", onclick: () => update({ passage: place, pointer: null }) },
    element("span", { className: "heading" }, passageHeading(source, passage)),
    element("span", { className: "text" }, source.quote(passage)),
  );
  // A second click would remove the passage that has moved up into this one's place.
  const onclick = (event) => event.detail < 2 && (removePassage(place), focusFinding());
  const remove = passage.label === "pointed" && element("button", { className: "plain", onclick }, "Remove");
  return element("li", {}, button, remove);
}

function claimItems({ verdict, flagged }) {
  const claims = flagged && verdict?.claims.length > 1 ? verdict.claims : [];
  return claims.map((claim) =>
    element("li", {}, `${LABELS[claim.label]}, support ${percent(claim.probabilities.supported)}: ${claim.text}`),
  );
}

function drawEvidence(source, finding, passages) {
  redraw(part("passages"), [finding, JSON.stringify(passages)], () =>
    passages.map((one, place) => passageItem(source, one, place)),
  );
  redraw(part("claims"), [finding], () => (finding ? claimItems(finding) : []));
  part("passages")
    .querySelectorAll(".passage")
    .forEach((button, place) => {
      if (place === state.passage && !button.ariaCurrent) bringIntoView(part("evidence"), button);
      button.ariaCurrent = place === state.passage ? "true" : null;
    });
  write(
    part("evidence-title"),
    passages.length > 1 ? `Evidence ${state.passage + 1} of ${passages.length}` : "Evidence",
  );
  part("no-passage").hidden = passages.length > 0 || !finding?.verdict?.checked;
  write(
    part("hint"),
    state.pointer
      ? "Click the sentence that decides it, or drag over its words. Or use j, k and Enter. Esc cancels."
      : state.hint,
  );
  write(part("pointer"), state.pointer ? source.quote(state.pointer) : "");
}

function drawSource(source, passages) {
  const pane = part("source");
  if (redraw(pane, [source], () => sourceParts(source))) pane.scrollTop = 0;
  pane.classList.toggle("pointing", Boolean(state.pointer));
  const spans = passages.map((one) => ({ ...one, look: one.label === "pointed" ? "pointed" : "found" }));
  if (state.pointer) spans.push({ ...state.pointer, look: "pointer current" });
  else if (spans[state.passage]) spans[state.passage].look += " current";
  for (const { note, start, end, node } of sourceBlocks) {
    const inside = spans.filter((one) => one.note === note && one.start < end && start < one.end);
    const shifted = inside.map((one) => ({ look: one.look, start: one.start - start, end: one.end - start }));
    redraw(node, [JSON.stringify(shifted)], () => marked(source.notes[note].text.slice(start, end), shifted));
  }
  // A verdict must not scroll the source away from where the clinician is reading.
  const target = JSON.stringify([state.summary.key, state.finding?.key, passages[state.passage], state.pointer]);
  const mark = pane.querySelector(".current");
  if (mark && target !== scrolledTo) bringIntoView(pane, mark);
  scrolledTo = target;
}

views.push(() => {
  if (!state.summary) return;
  const { source } = state.summary.body;
  const passages = state.finding ? passagesOf(state.finding) : [];
  drawEvidence(source, state.finding, passages);
  drawSource(source, passages);
});
