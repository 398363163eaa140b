
// What the tooltip says about a point of the timeline.

/** The span that takes most of the time between two columns of pixels. */
function fullestSpan(row, left, right) {
  const from = timeAt(left), to = timeAt(right);
  let fullest = null, most = -1;
  for (let i = firstFrom(row.spans, from); row.spans[i]?.start <= to; i++) {
    const span = row.spans[i];
    const spent = (Math.min(span.end, to) - Math.max(span.start, from)) * span.busy / (span.end - span.start || 1);
    if (spent > most) [fullest, most] = [span, spent];
  }
  return fullest;
}

function describePeers(span) {
  if (span.shares.length) {
    return span.shares.map(([direction, peer, bytes]) => {
      const who = peer < 0 ? plural(-peer, "other rank") : `rank ${peer}`;
      return [`${size(bytes)} to `, `${size(bytes)} from `, "completed a send to "][direction] + who;
    });
  }
  // A call on several requests records the peer of the first alone.
  if (span.peer < 0 || (span.calls && /(all|any|some)$/.test(span.name.text))) return [];
  return [`${span.name.category === "COLLECTIVE" ? "root:" : "with"} rank ${span.peer}`];
}

function describeWait(span) {
  const first = firstRows.get(span.waitedFor)?.spans[0];
  const initializing = first?.calls === 1 && first.name.text.startsWith("MPI_Init") && first.end > span.start;
  return `waited ${time(span.waited)} for rank ${span.waitedFor}`
    + (initializing ? `, which was in ${first.name.text} for ${time(Math.min(span.waited, first.end - span.start))} of that` : "");
}

function describeTimeline(x, y) {
  const row = rows.find(row => y >= row.top && y < row.top + row.height), column = Math.floor(x);
  if (!row) return null;
  const threaded = row.thread || rowOfTrack.get(row.track + 1)?.rank === row.rank;
  const place = `rank ${row.rank.number} on ${row.rank.host}${threaded ? `, thread ${row.thread}` : ""}`;
  if (x < LEFT) return [place];
  // A call in a neighbouring pixel counts only if this pixel has none.
  const span = fullestSpan(row, column, column + 1) ?? fullestSpan(row, column - 1, column + 2);
  if (!span) return [place, row.rank.stopped >= 0 && timeAt(x) > recordedUntil(row) && "not recorded: the log was full"];
  const single = span.calls <= 1, comm = single && comms.get(span.comm);
  const total = span.shares.length === 1 && span.shares[0][2] === span.bytes ? 0 : span.bytes;
  const start = timestamp(span.start, Math.min(1 / scale(), (span.end - span.start) / 10));
  return [
    single ? span.name.text : `${plural(span.calls, row.depth ? "region" : "call")}, the longest ${span.name.text}`, place,
    `started at ${start}`,
    `took ${time(span.busy)}${single ? "" : ` of ${time(span.end - span.start)}`}`
      + `${span.calls ? "" : `, and never ${row.depth ? "ended" : "returned"}`}${total ? ", " + size(total) : ""}`,
    ...single ? describePeers(span) : [],
    comm && `in ${commName(comm)} (${members(comm)})`,
    span.waited && describeWait(span)];
}

addTooltip(canvas, describeTimeline);
