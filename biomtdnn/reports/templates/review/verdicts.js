// The clinician's own verdicts. The browser keeps each under a hash of its texts, and never with the texts.

const NO_VERDICT = { label: null, passages: [] };
const PREFIX = "biomtdnn-verdict-1";
const REVIEWER = "biomtdnn-reviewer";

class Verdicts {
  #storage = null;
  // By their names in storage: {summary, finding, reviewer, verdict, saved}. `saved` is what a file last held.
  #entries = new Map();
  reviewer = "";
  isKept = true; // false once the browser has refused to keep something

  constructor(mayKeep) {
    try {
      this.#storage = mayKeep ? localStorage : null;
      this.reviewer = this.#storage.getItem(REVIEWER) ?? "";
      for (const name of Object.keys(this.#storage)) this.reread(name);
    } catch {
      this.isKept = false;
    }
  }

  /** Take an entry from storage, where another tab may have changed it. */
  reread(name) {
    if (!name?.startsWith(`${PREFIX} `)) return;
    const [, summary, finding, ...words] = name.split(" ");
    const kept = this.#storage.getItem(name);
    if (kept) this.#entries.set(name, { summary, finding, reviewer: words.join(" "), ...JSON.parse(kept) });
    else this.#entries.delete(name);
  }

  of(finding) {
    return this.#entry(finding).verdict;
  }

  give(finding, verdict) {
    this.#put({ ...this.#entry(finding), verdict });
  }

  /** Record that a file holds this verdict on the finding. */
  markSaved(finding, saved) {
    this.#put({ ...this.#entry(finding), saved });
  }

  /** List the reviewer's findings among some summaries that have a verdict, or had one when last saved. */
  on(summariesByKey, reviewer = this.reviewer) {
    return [...this.#entries.values()].flatMap(({ verdict, saved, ...names }) => {
      const finding = names.reviewer === reviewer && summariesByKey.get(names.summary)?.finding(names.finding);
      return finding ? [{ finding, verdict, isSaved: isSame(verdict, saved) }] : [];
    });
  }

  forget(finding) {
    this.#put({ ...this.#entry(finding), verdict: NO_VERDICT, saved: NO_VERDICT });
  }

  countUnnamed() {
    return [...this.#entries.values()].filter((one) => !one.reviewer && one.verdict.label).length;
  }

  /** Each name has verdicts of its own, so that two people can share a browser. */
  changeReviewer(reviewer, takesUnnamed) {
    this.reviewer = reviewer;
    this.#keep(REVIEWER, reviewer);
    for (const entry of takesUnnamed ? [...this.#entries.values()] : []) {
      if (entry.reviewer || this.#entries.has(nameOf({ ...entry, reviewer }))) continue;
      this.#put({ ...entry, reviewer });
      this.#put({ ...entry, verdict: NO_VERDICT, saved: NO_VERDICT });
    }
  }

  #entry(finding) {
    const names = { summary: finding.summary.key, finding: finding.key, reviewer: this.reviewer };
    return this.#entries.get(nameOf(names)) ?? { ...names, verdict: NO_VERDICT, saved: NO_VERDICT };
  }

  #put(entry) {
    const { verdict, saved } = entry;
    const isEmpty = !verdict.label && !saved.label;
    if (isEmpty) this.#entries.delete(nameOf(entry));
    else this.#entries.set(nameOf(entry), entry);
    this.#keep(nameOf(entry), isEmpty ? "" : JSON.stringify({ verdict, saved }));
  }

  #keep(name, value) {
    try {
      this.#storage.removeItem(name); // if there is no room for the new verdict, the old one must not come back
      if (value) this.#storage.setItem(name, value);
    } catch {
      this.isKept = false;
    }
  }
}

const nameOf = ({ summary, finding, reviewer }) => [PREFIX, summary, finding, reviewer].join(" ");
const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);
const takesPassages = ({ label }) => label === "supported" || label === "contradicted";
// Passages outlast a slip to "not stated", but only a verdict that rests on them shows and exports them.
const pointedAt = (verdict) => (takesPassages(verdict) ? verdict.passages : []);

function withPassages({ label, passages }, added) {
  const all = [...passages, ...added].map(({ note, start, end }) => ({ note, start, end }));
  return { label, passages: all.filter((one, place) => all.findIndex((other) => isSame(one, other)) === place) };
}
