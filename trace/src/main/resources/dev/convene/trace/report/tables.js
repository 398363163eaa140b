
// The heading and the three tables.

function showHeading() {
  const [verdict, ...reason] = data.waiting.split(": ");
  const hosts = new Set([...ranks.values()].map(rank => rank.host));
  const library = data.library.split(/[,\n]| for /)[0].replace(/\s+Version:\s*/, " ").trim();
  document.title = `${data.program} · Convene trace`;
  $("command").textContent = $("command").title = data.command || data.program;
  $("setting").textContent = [`${plural(data.size, "rank")} on ${plural(hosts.size, "host")}`, library].filter(Boolean).join(" · ");
  $("verdict").textContent = capital(verdict);
  $("detail").textContent = `${capital(reason.join(": "))}.\n${capital(data.time)}.`;
  const notes = data.failure ? ["the job failed: " + data.failure, ...data.notes] : data.notes;
  $("notes").append(...notes.map(note => element("li", capital(note) + ".")));
}

function showRanks() {
  const MAX_ROWS = 512, all = [...ranks.values()], longest = largest(all.map(rank => rank.runtime)) || 1;
  const shown = all.length <= MAX_ROWS ? all
    : all.toSorted((a, b) => b.caused - a.caused).slice(0, MAX_ROWS).sort((a, b) => a.number - b.number);
  legend("ranks-legend", [COMPUTING, {...MESSAGES, label: "in MPI"}, {...WAITING, label: "waiting"}]);
  table("ranks", ["Rank", "", "In MPI", "Others waited"], shown.map(rank => {
    const bar = meter([
      [COMPUTING.color, (rank.runtime - rank.inMpi) / longest],
      [MESSAGES.color, (rank.inMpi - rank.waiting) / longest],
      [WAITING.color, rank.waiting / longest]]);
    bar.onpointermove = event => tip(event, [
      `rank ${rank.number} on ${rank.host}`, `computing: ${time(rank.runtime - rank.inMpi)}`,
      `in MPI: ${time(rank.inMpi)}`, `of that, waiting: ${time(rank.waiting)}`]);
    bar.onpointerleave = event => tip(event);
    const share = Math.round(100 * rank.inMpi / (rank.runtime || 1)) + "%";
    return row([String(rank.number), bar, share, time(rank.caused)], rank.number === data.slowRank ? "culprit" : "");
  }));
  $("ranks").classList.toggle("many", shown.length > 8);
  const box = $("ranks").parentElement, culprit = box.querySelector(".culprit");
  if (culprit) box.scrollTop = culprit.offsetTop - box.clientHeight / 2;
  if (shown !== all) $("ranks-hint").textContent = `The ${MAX_ROWS} ranks that were waited for longest; summary.json has all.`;
}

function showCalls() {
  const calls = data.calls.map(([name, calls, spent, bytes]) => ({...names[name], calls, spent, bytes}));
  const order = call => call.category === "REGION" ? 1 : call.category === "LIFECYCLE" ? 2 : 0;
  const longest = largest(calls.filter(call => order(call) < 2).map(call => call.spent)) || 1;
  table("calls", ["Call", "", "Time", "Count", "Bytes"], calls.sort((a, b) => order(a) - order(b)).map(call => row([
    call.text, meter([[call.family.color, order(call) < 2 ? call.spent / longest : 0]]),
    time(call.spent), count(call.calls), call.bytes ? size(call.bytes) : ""], order(call) === 2 ? "faint" : "")));
}

function showCommunicators() {
  const roots = [], rows = [];
  for (const comm of comms.values()) (comms.get(comm.parent)?.children ?? roots).push(comm);
  function add(comm, depth) {
    const branch = element("span", depth ? "    ".repeat(Math.min(depth, 8) - 1) + " └ " : "", "branch");
    const origin = comm.name && comm.madeBy ? "  " + comm.madeBy.replace(/^MPI_/, "") : "";
    const line = row([
      [branch, commName(comm), element("span", origin, "branch")],
      comm.groups.join(" ↔ "), count(comm.calls), time(comm.time)]);
    line.title = `${comm.groups.length > 1 ? "inter" : "intra"}-communicator ${comm.id}`;
    rows.push(line);
    comm.children.forEach(child => add(child, depth + 1));
  }
  roots.forEach(root => add(root, 0));
  table("comms", ["Name", "World ranks", "Calls", "Time"], rows);
  if (data.commCount > comms.size) {
    $("comms-hint").textContent = `The first ${count(comms.size)} of ${count(data.commCount)}; summary.json has all.`;
  }
}

showHeading();
showRanks();
showCalls();
showCommunicators();
