// Builds parts of the page. Users' text enters it only as text nodes.

const part = (id) => document.getElementById(id);
const number = (count) => count.toLocaleString("en");
const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
const percent = (share) => `${Math.round(100 * share)}%`;
const dotted = (...words) => words.filter(Boolean).join(" \u00b7 ");

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const drawnFrom = new WeakMap();

/** Build a node's children anew only if what they show has changed, so that focus and selection stay. */
function redraw(node, shown, build) {
  const before = drawnFrom.get(node);
  if (before?.length === shown.length && shown.every((one, place) => one === before[place])) return false;
  drawnFrom.set(node, shown);
  node.replaceChildren(...build().filter(Boolean));
  return true;
}

/** Give a node its text. A screen reader would repeat a live region that got the same words again. */
function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Cut a text into plain and marked pieces. Where spans overlap, a piece has the class of each. */
function marked(text, spans) {
  const inside = (offset) => Math.min(Math.max(offset, 0), text.length);
  const edges = new Set([0, text.length, ...spans.flatMap(({ start, end }) => [inside(start), inside(end)])]);
  const cuts = [...edges].sort((one, other) => one - other);
  return cuts.slice(1).map((end, place) => {
    const piece = text.slice(cuts[place], end);
    const over = spans.filter((span) => span.start < end && end <= span.end);
    return over.length ? element("mark", { className: over.map((span) => span.look).join(" ") }, piece) : piece;
  });
}

/** Scroll a pane, and never the window, until a node is in sight. */
function bringIntoView(pane, node) {
  const [outer, inner] = [pane, node].map((one) => one.getBoundingClientRect());
  if (inner.top < outer.top || inner.bottom > outer.bottom) pane.scrollTop += inner.top - outer.top - outer.height / 4;
  if (inner.left < outer.left || inner.right > outer.right)
    pane.scrollLeft += inner.left - outer.left - outer.width / 4;
}
