// Reads the rows that page_rows.py packed into the page.

function unpackedVerdict({ evidence = [], label = "supported", ...given }) {
  return {
    label,
    checked: true,
    flagged: false,
    evidence: evidence.map(([start, end, note = null, own = label]) => ({ start, end, note, label: own })),
    ...given,
  };
}

function inflated(packed) {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

/** List the page's summaries: the flagged ones, with most risk first, then those that pass, then the broken ones. */
function summariesInPage() {
  const records = new Map(
    Array.from(document.querySelectorAll("[data-record]"), (holder) => [holder.dataset.record, holder]),
  );
  const sources = new Map();
  const recordSource = (record) => {
    if (!sources.has(record)) sources.set(record, new Source({ notes: JSON.parse(records.get(record).value) }));
    return sources.get(record);
  };
  const read = (holder) => {
    const row = JSON.parse(holder.value);
    return {
      source: row.record ? recordSource(row.record) : new Source(row),
      text: row.summary,
      review: () => ({ ...row, verdicts: row.verdicts.map(unpackedVerdict) }),
      premises: () => inflated(row.premises),
    };
  };
  const holders = document.querySelectorAll("[data-overview]");
  const groups = ["flagged", "passed", "broken"];
  return Array.from(holders, (holder) => new Summary(JSON.parse(holder.dataset.overview), () => read(holder))).sort(
    (one, other) =>
      groups.indexOf(one.group) - groups.indexOf(other.group) ||
      other.fails - one.fails ||
      other.major - one.major ||
      one.support - other.support ||
      one.row - other.row,
  );
}
