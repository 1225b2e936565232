// Joins keys and buttons to the model, and starts the page.

const thenFocus = (action) => () => {
  action();
  focusFinding();
};
const KEYS = {
  f: thenFocus(nextFlag),
  j: thenFocus(() => stepFinding(1)),
  k: thenFocus(() => stepFinding(-1)),
  n: thenFocus(() => stepSummary(1)),
  p: thenFocus(() => stepSummary(-1)),
  1: () => judge("supported"),
  2: () => judge("contradicted"),
  3: () => judge("not stated"),
  c: () => judge("omitted"),
  d: () => judge("dismissed"),
  0: () => judge(null),
  v: stepPassage,
  e: point,
};
const POINTING_KEYS = {
  j: () => stepPointer(1),
  k: () => stepPointer(-1),
  arrowdown: () => stepPointer(1),
  arrowup: () => stepPointer(-1),
  enter: () => takePassages([state.pointer]),
  escape: () => update({ pointer: null }),
};

function actionFor({ key, target }) {
  if (target.closest("input, select, textarea, form, dialog")) return undefined;
  if (key === "?") return () => part("help").showModal();
  if (key === "/" && !SETTINGS.served) return () => part("search").select();
  if (!state.summary || part("results").hidden) return undefined;
  const name = key.toLowerCase();
  // On the server's page, a key that strays from the boxes is text, and must not become a verdict.
  if (SETTINGS.served && !target.closest("#results") && !"fjk".includes(name)) return undefined;
  return (state.pointer && POINTING_KEYS[name]) || KEYS[name];
}

document.addEventListener("keydown", (event) => {
  const action = !(event.ctrlKey || event.metaKey || event.altKey) && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});

function setTheme(isDark) {
  document.documentElement.classList.toggle("dark", isDark);
  part("theme").ariaPressed = String(isDark);
}

const CLICKS = {
  clear: () => judge(null),
  point,
  next: KEYS.f,
  download,
  arrived: () => confirmDownload(true),
  missing: () => confirmDownload(false),
  load: () => part("own-files").click(),
  compare: () => part("other-files").click(),
  "end-comparison": () => update({ colleagues: [] }),
  "close-notice": () => update({ notice: "" }),
  forget: forgetVerdicts,
  theme: () => setTheme(part("theme").ariaPressed !== "true"),
  "open-help": () => part("help").showModal(),
  "close-help": () => part("help").close(),
};
for (const [id, action] of Object.entries(CLICKS)) part(id).onclick = action;
for (const button of document.querySelectorAll("[data-label]")) {
  // A double-click that began on something else is no verdict.
  button.onclick = ({ detail }) => detail < 2 && judge(button.dataset.label);
}
for (const input of [part("own-files"), part("other-files")]) {
  input.onchange = async () => {
    await loadDownloads([...input.files], input.id === "own-files");
    input.value = ""; // or choosing the same file again would do nothing
  };
}
part("reviewer").onchange = () => changeReviewer(part("reviewer").value);
addEventListener("storage", ({ key }) => {
  state.verdicts.reread(key);
  update();
});
addEventListener("beforeunload", (event) => state.progress.unsaved && event.preventDefault());

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.onchange = () => setTheme(prefersDark.matches);
setTheme(prefersDark.matches);

if (!SETTINGS.served) {
  part("filter").onchange = part("search").oninput = () => narrow(part("filter").value, part("search").value);
  part("search").addEventListener("keyup", ({ key }) => key === "Enter" && focusFinding());
  part("earlier").onclick = () => turnList(-1);
  part("later").onclick = () => turnList(1);
  state.listed = summariesInPage();
  state.summaries = new Map(state.listed.map((summary) => [summary.key, summary]));
  part("loading").hidden = true;
  part("results").hidden = false;
}
update();
const leftOff = state.progress.judged.length > 0 && state.listed.find(hasOpenFlags);
update(opening(leftOff || state.listed[0]));
