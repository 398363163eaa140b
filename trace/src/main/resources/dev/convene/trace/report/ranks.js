
// The table of each rank's time.

function showRanks() {
  const MAX_ROWS = 512, all = [...ranks.values()], anyStuck = all.some(rank => rank.stuck);
  const IN_MPI = {...MESSAGES, label: "in MPI"}, WAITED = {...WAITING, label: "waiting"};
  const parts = rank => [
    [COMPUTING, rank.runtime - rank.inMpi], [IN_MPI, Math.max(0, rank.inMpi - rank.waiting - rank.stuck)],
    [WAITED, rank.waiting], [STUCK, rank.stuck]];
  const longest = largest(all.map(rank => sum(parts(rank).map(([, spent]) => spent)))) || 1;
  const share = rank => rank.inMpi / (rank.runtime || 1);
  const describe = rank => [
    `rank ${rank.number} on ${rank.host}`, `computing: ${time(rank.runtime - rank.inMpi)}`,
    `in MPI: ${time(rank.inMpi)}`, `of that, waiting: ${time(rank.waiting)}`,
    rank.stuck && `left waiting in ${rank.openCalls.join(" and ")}: ${time(rank.stuck)}`];

  // If rows must be left out, the ranks that matter most come first.
  if (all.length > MAX_ROWS) {
    all.sort((a, b) => isNamed(b) - isNamed(a) || b.caused - a.caused);
    $("ranks-hint").textContent = `The first ${MAX_ROWS} of ${count(all.length)} ranks in this order; summary.json has all.`;
  }
  legend("ranks-legend", [COMPUTING, IN_MPI, WAITED, ...anyStuck ? [STUCK] : []]);
  table("ranks", [
    {heading: "Rank", key: rank => rank.number, ascending: true, cell: rank => String(rank.number)},
    hosts.size > 1 && {heading: "Host", key: rank => rank.host, ascending: true, cell: rank => rank.host, className: "host"},
    {heading: "", cell: rank => meter(parts(rank).map(([family, spent]) => [family.color, spent / longest]))},
    {heading: "In MPI", key: share, cell: rank => Math.round(100 * share(rank)) + "%"},
    timeColumn("Waited", rank => rank.waiting),
    anyStuck && timeColumn("Left waiting", rank => rank.stuck),
    timeColumn("Others waited", rank => rank.caused),
  ].filter(Boolean), all, {
    limit: MAX_ROWS,
    decorate(row, rank) {
      row.classList.toggle("named", isNamed(rank));
      addTooltip(row, () => describe(rank));
    },
  });
  $("ranks").classList.toggle("crowded", anyStuck && hosts.size > 1);
  $("ranks").classList.toggle("many", all.length > 8);
  const box = $("ranks").parentElement, named = box.querySelector(".named");
  if (named) box.scrollTop = named.offsetTop - box.clientHeight / 2;
}

showRanks();
