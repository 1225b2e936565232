// What the checker found: summaries, each with its source and its findings. None of it ever changes.

const SETTINGS = JSON.parse(part("settings").textContent);

/** A text that turns Python's offsets, which count code points, into JavaScript's, and back. */
class OffsetText {
  #pairs;

  constructor(text, about = {}) {
    Object.assign(this, { id: null, ...about, text });
  }

  /** Where each letter of two UTF-16 units starts. */
  get pairs() {
    return (this.#pairs ??= Array.from(this.text.matchAll(/[\u{10000}-\u{10ffff}]/gu), (found) => found.index));
  }

  inUnits({ start, end }) {
    const convert = (offset) => offset + this.pairs.filter((unit, before) => unit - before < offset).length;
    return { start: convert(start), end: convert(end) };
  }

  inCodePoints({ start, end }) {
    const convert = (offset) => offset - this.pairs.filter((unit) => unit < offset).length;
    return { start: convert(start), end: convert(end) };
  }
}

/** One text, or a patient's notes. A passage of it is {note, start, end}, where `note` is a place in `notes`. */
class Source {
  constructor({ note, notes }) {
    this.given = notes ? { notes } : { note };
    this.isRecord = Boolean(notes);
    this.notes = notes ? notes.map((one) => new OffsetText(one.text, one)) : [new OffsetText(note)];
  }

  /** Read a place as Python gives it. The answer is undefined if this source has no such place. */
  passageAt(place) {
    const note = this.isRecord ? this.notes.findIndex((one) => one.id === (place?.note ?? null)) : 0;
    if (note < 0 || ![place?.start, place?.end].every(Number.isInteger)) return undefined;
    const { start, end } = this.notes[note].inUnits(place);
    return 0 <= start && start < end && end <= this.notes[note].text.length ? { note, start, end } : undefined;
  }

  placeOf(passage) {
    const note = this.notes[passage.note];
    return { ...note.inCodePoints(passage), note: note.id };
  }

  quote({ note, start, end }) {
    return this.notes[note].text.slice(start, end);
  }
}

/** A row of the review. Its overview is at hand. The rest is read when first needed, so that thousands open quickly. */
class Summary {
  #read;
  #contents;
  #body;

  /** `read` gives the `source` and the `text`, with functions that give the `review` and the sentences' `premises`. */
  constructor(overview, read) {
    Object.assign(this, overview);
    this.#read = read;
  }

  get group() {
    if (this.passed) return "passed";
    return this.checked || this.fails ? "flagged" : "broken";
  }

  get contents() {
    return (this.#contents ??= this.#read());
  }

  get body() {
    return (this.#body ??= bodyOf(this, this.contents));
  }

  finding(key) {
    return this.body.findings.find((one) => one.key === key);
  }
}

/** Name an omission by its place. Those of an encoded note all have its whole span, so a checksum parts them. */
function omissionKey(source, omission) {
  const passage = source.passageAt(omission);
  const [key, quote] = [`o${passage?.note}:${omission.start}:${omission.end}`, passage ? source.quote(passage) : ""];
  if (quote === omission.text) return key;
  let sum = 0;
  for (const letter of quote + omission.text) sum = (Math.imul(sum, 31) + letter.codePointAt(0)) >>> 0;
  return `${key}:${sum}`;
}

function bodyOf(summary, { source, text, review }) {
  const {
    verdicts,
    previous = "",
    error,
    problem,
    coverage = null,
    missing_notes: missingNotes = [],
    ...found
  } = review();
  const passages = (places) =>
    places.filter((one) => source.passageAt(one)).map((one) => ({ ...source.passageAt(one), label: one.label }));
  const omissions = (found.omissions ?? []).map((omission, place) => ({
    summary,
    key: omissionKey(source, omission),
    place: `o${place + 1}`,
    omission,
    text: omission.text,
    severity: omission.severity,
    flagged: true,
    passages: passages([{ ...omission, label: "omitted" }]),
  }));
  const sentences = verdicts.map((verdict, place) => ({
    summary,
    key: `s${place}`,
    place: `${place + 1}`,
    verdict,
    text: verdict.statement,
    previous: verdicts[place - 1]?.statement ?? previous,
    severity: verdict.severity,
    flagged: verdict.flagged,
    passages: passages(verdict.evidence),
  }));
  return {
    source,
    text,
    omissions,
    sentences,
    findings: [...omissions, ...sentences],
    error,
    problem,
    coverage,
    missingNotes,
  };
}
