
// The heading: the verdict, its reason and the notes.

function showHeading() {
  const [verdict, ...reason] = data.waiting.split(": ");
  const library = data.library.split(/[,\n]| for /)[0].replace(/\s+Version:\s*/, " ").trim();
  document.title = `${data.program} · Convene trace`;
  $("command").textContent = $("command").title = data.command || data.program;
  $("setting").textContent = [`${plural(data.size, "rank")} on ${plural(hosts.size, "host")}`, library].filter(Boolean).join(" · ");
  $("verdict").textContent = capital(verdict);
  $("detail").textContent = `${capital(reason.join(": "))}.\n${capital(data.time)}.`;
  const notes = data.failure ? ["the job failed: " + data.failure, ...data.notes] : data.notes;
  $("notes").append(...notes.map(note => element("li", capital(note) + ".")));
}

showHeading();
