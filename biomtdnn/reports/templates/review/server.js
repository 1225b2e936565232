// The server's page: sends the two boxes to be checked, and adds each answer to the list with its own texts.

const form = part("paste");
const BASE_SECONDS = 90;
const LETTERS_A_SECOND = { note: 1000, summary: 50 }; // that a slow server checks
const REFUSALS = {
  401: "The server did not accept the API key.",
  413: "The texts are too long for the server. Check them in parts.",
  429: "The server is busy. Try again in a moment.",
};
// The one check whose answer is awaited, and why the last one failed.
Object.assign(state, { request: null, failure: "" });

class CheckFailure extends Error {}

const typed = () => ({ note: form.elements.note.value, summary: form.elements.summary.value });
const textsOfCheck = ({ body }) => ({ note: body.source.given.note, summary: body.text });

async function ask(texts, signal) {
  const key = form.elements.key?.value.trim();
  if (/[^ -~]/.test(key ?? "")) throw new CheckFailure(REFUSALS[401]); // a header cannot carry it
  const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) };
  const reply = await fetch("review", { method: "POST", headers, body: JSON.stringify(texts), signal });
  const answer = await reply.json().catch(() => null);
  if (reply.ok && Array.isArray(answer?.verdicts)) return answer;
  if (reply.status in REFUSALS) throw new CheckFailure(REFUSALS[reply.status]);
  if (answer?.error_type && typeof answer.error === "string") throw new CheckFailure(answer.error);
  throw new CheckFailure(
    `Something between this page and the checker, such as a proxy, answered in its place (status ${reply.status}).`,
  );
}

/** Hash some texts. Where the browser will not, they are their own name, which is then never stored. */
async function hashOf(...texts) {
  if (!isSecureContext) return JSON.stringify(texts);
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(JSON.stringify(texts)));
  return Array.from(new Uint8Array(digest, 0, 12), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

async function summaryOfCheck(texts, answer) {
  const { verdicts, omissions, problem, passed } = answer;
  const statements = verdicts.map((one) => one.statement);
  const [key, sourceKey] = await Promise.all([hashOf(texts, statements), hashOf(texts.note)]);
  const row = state.summaries.get(key)?.row ?? state.summaries.size + 1; // the same texts keep their place
  const overview = {
    key,
    sourceKey,
    row,
    id: `Check ${row}`,
    passed,
    fails: Boolean(problem),
    flagged: verdicts.filter((one) => one.flagged).length,
    checked: verdicts.filter((one) => one.checked).length,
    omitted: omissions.length,
  };
  return new Summary(overview, () => ({
    source: new Source(texts),
    text: texts.summary,
    review: () => answer,
    premises: () => [],
  }));
}

async function check(event) {
  event.preventDefault();
  const [texts, request] = [typed(), new AbortController()];
  const seconds =
    BASE_SECONDS + texts.note.length / LETTERS_A_SECOND.note + texts.summary.length / LETTERS_A_SECOND.summary;
  const late = new CheckFailure(
    `The server gave no answer in ${Math.round(seconds)} seconds. Try again, or tell whoever runs it.`,
  );
  const timer = setTimeout(() => request.abort(late), 1000 * seconds);
  state.request?.abort();
  update({ request, failure: "", pointer: null });
  try {
    const summary = await summaryOfCheck(texts, await ask(texts, request.signal));
    if (state.request !== request) return;
    state.summaries.set(summary.key, summary);
    update({ request: null, listed: [...state.summaries.values()].reverse(), ...opening(summary) });
  } catch (error) {
    const cause = request.signal.reason ?? error;
    const failure =
      cause instanceof CheckFailure
        ? cause.message
        : "The server could not be reached. See whether it is running, and try again.";
    if (state.request === request) update({ request: null, failure });
  } finally {
    clearTimeout(timer);
  }
}

function statusWords(isStale) {
  const { request, failure, summary } = state;
  if (request) return "Checking\u2026";
  if (failure) return `Not checked. ${failure} Your text is still here.`;
  if (!summary) return "";
  if (isStale) return "The text in the boxes is not checked.";
  const omissions = summary.body.coverage === null ? NOT_LOOKED_FOR : `${counted(summary.omitted, "omission")} found.`;
  return [
    ...warningsOn(summary),
    summary.checked && `${summary.flagged} of ${counted(summary.checked, "sentence")} flagged.`,
    omissions,
  ]
    .filter(Boolean)
    .join(" ");
}

// It comes first, since the other views measure what this one shows.
views.unshift(() => {
  const isStale = Boolean(state.summary) && !isSame(textsOfCheck(state.summary), typed());
  // While a check runs, no finding is in reach, so a key that is meant for one cannot land on its successor.
  part("results").hidden = Boolean(state.request) || !state.summary;
  document.body.classList.toggle("stale", isStale);
  document.body.classList.toggle("answered", state.summaries.size > 0);
  part("stale").hidden = !isStale || Boolean(state.request);
  part("stop").hidden = !state.request;
  part("status").className = state.failure ? "unsaved" : "";
  write(part("status"), statusWords(isStale));
});

form.addEventListener("submit", check);
form.addEventListener("input", () => update());
form.addEventListener(
  "keydown",
  (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && form.requestSubmit(),
);
part("stop").onclick = () => state.request.abort(new CheckFailure("You stopped the check."));
