// Shows how far each two people agree, on the sentences and the omissions that both have judged.

/** Give Cohen's kappa for pairs of labels. It has no value if both people always gave one and the same label. */
function kappa(pairs) {
  const share = (test) => pairs.filter(test).length / pairs.length;
  const chances = [...new Set(pairs.flat())].map(
    (label) => share(([one]) => one === label) * share(([, other]) => other === label),
  );
  const byChance = chances.reduce((sum, chance) => sum + chance, 0);
  return byChance < 1 ? (share(([one, other]) => one === other) - byChance) / (1 - byChance) : undefined;
}

function agreementOf(one, other) {
  const shared = [...one.labels.keys()].filter((finding) => other.labels.has(finding));
  const results = ["sentence", "omission"].flatMap((kind) => {
    const findings = shared.filter((finding) => Boolean(finding.omission) === (kind === "omission"));
    const pairs = findings.map((finding) => [one.labels.get(finding), other.labels.get(finding)]);
    if (!pairs.length) return [];
    const agreed = pairs.filter(([first, second]) => first === second).length;
    const figures = `${percent(agreed / pairs.length)}, kappa ${kappa(pairs)?.toFixed(2) ?? "undefined"}`;
    return [`${number(agreed)} of ${counted(pairs.length, kind)} (${figures})`];
  });
  const both = `${one.name} and ${other.name}`;
  return results.length ? `${both} agree on ${results.join(", and on ")}.` : `${both} have judged nothing in common.`;
}

views.push(() => {
  part("agreement").hidden = !state.colleagues.length;
  if (!state.colleagues.length) return;
  const own = {
    name: "You",
    labels: new Map(state.progress.judged.map(({ finding, verdict }) => [finding, verdict.label])),
  };
  const people = [...(own.labels.size || state.colleagues.length < 2 ? [own] : []), ...state.colleagues];
  const lines = people.flatMap((one, place) => people.slice(place + 1).map((other) => agreementOf(one, other)));
  redraw(part("pairs"), lines, () => lines.map((line) => element("li", {}, line)));
});
