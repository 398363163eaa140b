
// The timeline's rows and where they lie. A thread has a row for its calls, and one for each depth of its regions.
// A span is one call, or a few short ones that were merged to keep the page small.

const canvas = $("timeline");
const HOST_WIDTH = hosts.size > 1 ? Math.ceil(Math.min(150, largest([...hosts].map(host => textWidth(host))))) + 6 : 0;
const LEFT = 84 + HOST_WIDTH, TOP = 26;

const rows = data.rows.map(values => {
  const [track, rank, thread, depth] = values, spans = [];
  for (let i = 4, end = 0; i < values.length; i += 11) {
    const [gap, length, idle, name, calls, waited, waitedFor, bytes, peer, comm, shares] = values.slice(i, i + 11);
    const start = end + gap, busy = length - idle;
    end = start + length;
    const stuck = !calls && !depth && names[name].text !== "MPI_Abort";
    spans.push({
      start, end, busy, name: names[name], family: stuck ? STUCK : names[name].family, calls,
      waited: Math.min(waited, busy), waitedFor, bytes, peer, comm, shares: data.shares[shares],
    });
  }
  return {track, rank: ranks.get(rank), thread, depth, spans};
});
const rowOfTrack = new Map(rows.filter(row => !row.depth).map(row => [row.track, row]));
const firstRows = new Map([...rowOfTrack.values()].reverse().map(row => [row.rank.number, row]));
const height = layOut();

/** Rows are whole pixels high, so that each is sharp and can be pointed at, until the canvas would be too tall. */
function layOut() {
  const MAX_HEIGHT = 4096, weight = row => row.depth ? 0.6 : 1, total = sum(rows.map(weight));
  // Regions all have one colour, so their rows must be high enough for their names.
  const wanted = rows.some(row => row.depth) ? Math.min(1600, 20 * total) : Math.min(800, 12 * total);
  const unit = Math.min(40, Math.max(340, wanted) / total);
  let y = TOP;
  rows.forEach((row, i) => {
    const pitch = Math.max(Math.round(unit * weight(row)), Math.min(1, MAX_HEIGHT / rows.length));
    const gap = unit < 6 ? 0 : rows[i + 1]?.rank === row.rank ? 1 : Math.round(unit * 0.2);
    Object.assign(row, {top: y, height: pitch - (row.depth ? Math.min(gap, 1) : gap)});
    y += row.height + gap;
  });
  return Math.ceil(y) + 2;
}

const middle = row => row.top + row.height / 2;

/** When the record of a row's calls ends: with its rank, or earlier if the log became full. */
const recordedUntil = ({rank, spans}) => rank.stopped < 0 ? rank.ended : Math.max(rank.stopped, spans.at(-1)?.end ?? 0);

/** The index of the first span that ends at or after a moment. */
function firstFrom(spans, moment) {
  let low = 0;
  for (let high = spans.length; low < high;) {
    const middle = (low + high) >> 1;
    if (spans[middle].end < moment) low = middle + 1; else high = middle;
  }
  return low;
}
