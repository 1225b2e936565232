// Draws how far the clinician has come, whether that work is safe, and the page's messages.

function savingWords({ judged, unsaved }) {
  if (!judged.length) return "";
  if (!unsaved) return "All saved in your download.";
  const kept = state.verdicts.isKept
    ? "Kept in this browser for now."
    : "This browser cannot keep them, so download before you leave.";
  return `Unsaved: ${counted(unsaved, "change")}. ${kept}`;
}

function adaptWords({ judged }) {
  const sentences = judged.filter(({ finding }) => finding.verdict);
  const sources = new Set(sentences.map(({ finding }) => finding.summary.sourceKey));
  const { fewest_rows: rows, fewest_groups: groups } = SETTINGS;
  const have = sentences.length ? `You have ${number(sentences.length)} from ${number(sources.size)}.` : "";
  return `To learn from you, adapt needs ${rows} judged sentences from ${groups} sources. ${have}`;
}

views.push(() => {
  const { progress, verdicts } = state;
  let flags = 0;
  for (const summary of state.summaries.values()) flags += flagsIn(summary);
  const done = progress.judged.filter(({ finding }) => finding.flagged).length;
  Object.assign(part("meter"), { max: Math.max(flags, 1), value: done, hidden: !flags });
  write(part("done"), flags ? `${number(done)} of ${counted(flags, "flag")} judged.` : "");
  write(part("saving"), savingWords(progress));
  part("saving").className = progress.unsaved ? "unsaved" : "";
  write(part("adapt"), adaptWords(progress));
  write(part("download"), `Download my verdicts (${number(progress.judged.length)})`);
  part("download").disabled = part("forget").disabled = !progress.judged.length;
  if (document.activeElement !== part("reviewer")) part("reviewer").value = verdicts.reviewer;
  part("arrival").hidden = !state.download;
  write(part("notice"), state.notice);
  part("close-notice").hidden = !state.notice;
});
