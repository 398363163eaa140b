
// The table of communicators. Until it is sorted, each stands below its parent.

function showCommunicators() {
  const roots = [], tree = [];
  for (const comm of comms.values()) (comms.get(comm.parent)?.children ?? roots).push(comm);
  function add(comm, depth) {
    tree.push({...comm, depth});
    comm.children.forEach(child => add(child, depth + 1));
  }
  function label(comm) {
    const branch = comm.depth ? "    ".repeat(Math.min(comm.depth, 8) - 1) + " └ " : "";
    const origin = comm.name && comm.madeBy ? "  " + comm.madeBy.replace(/^MPI_/, "") : "";
    return [element("span", branch, "branch"), commName(comm), element("span", origin, "origin")];
  }
  roots.forEach(root => add(root, 0));
  table("comms", [
    {heading: "Name", key: commName, ascending: true, cell: label},
    {heading: "World ranks", key: members, ascending: true, cell: members},
    countColumn("Calls", comm => comm.calls),
    timeColumn("Time", comm => comm.time),
  ], tree, {decorate: (row, comm) => row.title = `${comm.groups.length > 1 ? "inter" : "intra"}-communicator ${comm.id}`});
  $("comms-hint").textContent = [
    data.commCount > comms.size && `The first ${count(comms.size)} of ${count(data.commCount)}; summary.json has all.`,
    anyLogFull && "Calls after a log was full are not counted here.",
  ].filter(Boolean).join(" ");
}

showCommunicators();
