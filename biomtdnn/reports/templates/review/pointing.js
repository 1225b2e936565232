// Lets the clinician point at the passage that decides a sentence: by selecting it, by a click, or by keys.

const SENTENCE = /\S.*?(?:[.?!]+(?=\s|$)|$)/gm;
const sentencesOf = new WeakMap();

function sourceSentences() {
  const { source } = state.summary.body;
  if (!sentencesOf.has(source)) {
    const inNote = ({ text }, note) =>
      Array.from(text.matchAll(SENTENCE), (found) => ({
        note,
        start: found.index,
        end: found.index + found[0].trimEnd().length,
      }));
    sentencesOf.set(source, source.notes.flatMap(inNote));
  }
  return sentencesOf.get(source);
}

function sentenceAt({ note, start }) {
  const sentences = sourceSentences();
  return sentences.find((one) => one.note > note || (one.note === note && one.end >= start)) ?? sentences.at(-1);
}

function offsetIn(block, node, offset) {
  const before = new Range();
  before.setStart(block.node, 0);
  before.setEnd(node, offset);
  return block.start + before.toString().length;
}

/** Give the selected words of the source, as one passage for each note that they touch. */
function selectedPassages() {
  const selection = getSelection();
  if (selection.isCollapsed) return [];
  const [range, byNote, { source }] = [selection.getRangeAt(0), new Map(), state.summary.body];
  for (const block of sourceBlocks.filter((one) => range.intersectsNode(one.node))) {
    const edge = (node, offset, outside) => (block.node.contains(node) ? offsetIn(block, node, offset) : outside);
    const start = byNote.get(block.note)?.start ?? edge(range.startContainer, range.startOffset, block.start);
    byNote.set(block.note, { note: block.note, start, end: edge(range.endContainer, range.endOffset, block.end) });
  }
  const trimmed = [...byNote.values()].map((passage) => {
    const quote = source.quote(passage);
    const start = passage.end - quote.trimStart().length;
    return { ...passage, start, end: start + quote.trim().length };
  });
  return trimmed.filter(({ start, end }) => start < end);
}

function takePassages(passages) {
  getSelection().removeAllRanges();
  addPassages(passages);
  focusFinding();
}

/** Start where the clinician is reading, so that the source does not jump. */
function startingSentence() {
  const { top, left } = part("source").getBoundingClientRect();
  // A note's heading may cover the first line.
  return sentenceUnder(left + 12, top + 12) ?? sentenceUnder(left + 12, top + 40) ?? sourceSentences()[0];
}

function sentenceUnder(x, y) {
  const range = document.caretRangeFromPoint?.(x, y); // Safari has only this one, and Firefox only the next
  const caret = range
    ? { offsetNode: range.startContainer, offset: range.startOffset }
    : document.caretPositionFromPoint?.(x, y);
  const block = caret && sourceBlocks.find((one) => one.node.contains(caret.offsetNode));
  return block && sentenceAt({ note: block.note, start: offsetIn(block, caret.offsetNode, caret.offset) });
}

function point() {
  if (!state.finding?.verdict) return;
  if (!takesPassages(state.verdicts.of(state.finding)))
    update({ hint: "First give your verdict: supported or contradicted." });
  else if (selectedPassages().length) takePassages(selectedPassages());
  else update({ pointer: state.pointer ? null : startingSentence(), hint: "" });
}

function stepPointer(step) {
  const sentences = sourceSentences();
  update({ pointer: sentences[sentences.indexOf(state.pointer) + step] ?? state.pointer });
}

part("source").addEventListener("click", ({ clientX, clientY }) => {
  if (!state.pointer) return;
  const passages = selectedPassages().length ? selectedPassages() : [sentenceUnder(clientX, clientY)].filter(Boolean);
  if (passages.length) takePassages(passages);
});
