
// The timeline. A span is one call, or a few short ones that were merged to keep the page small.

const canvas = $("timeline");
const LEFT = 84, TOP = 26, MAX_ARROWS = 500, SHORTEST_VIEW = 200;

const rows = data.rows.map(values => {
  const [track, rank, thread, depth] = values, spans = [];
  for (let i = 4, end = 0; i < values.length; i += 10) {
    const [gap, length, idle, name, calls, waited, waitedFor, bytes, peer, comm] = values.slice(i, i + 10);
    const start = end + gap, busy = length - idle;
    end = start + length;
    spans.push({start, end, busy, name: names[name], calls, waited: Math.min(waited, busy), waitedFor, bytes, peer, comm});
  }
  return {track, rank: ranks.get(rank), thread, depth, spans};
});
const rowOfTrack = new Map(rows.filter(row => !row.depth).map(row => [row.track, row]));
const height = layOut();
const whole = {from: data.from, to: Math.max(data.to, data.from + SHORTEST_VIEW)};
let view = workingTime();

function layOut() {
  const weight = row => row.depth ? 0.5 : 1, total = rows.reduce((sum, row) => sum + weight(row), 0);
  const unit = Math.min(40, Math.max(340, Math.min(640, 12 * total)) / total);
  let y = TOP;
  rows.forEach((row, i) => {
    const gap = unit < 6 ? 0 : rows[i + 1]?.depth ? 1 : unit * 0.2;
    Object.assign(row, {top: y, height: unit * weight(row) - (row.depth ? Math.min(gap, 1) : gap)});
    y += row.height + gap;
  });
  return Math.ceil(y) + 2;
}

/** The first view: from the end of MPI_Init to the last call before MPI_Finalize, or to where the logs stop. */
function workingTime() {
  let from = Infinity, to = 0;
  for (const row of rows) {
    const working = span => span.name.category !== "LIFECYCLE", first = row.spans.find(working);
    if (first) {
      from = Math.min(from, row.spans[0] === first ? first.start : row.spans[0].end);
      to = Math.max(to, row.spans.findLast(working).end);
    }
  }
  return from < to ? within(from, to - from) : whole;
}

function within(from, length) {
  length = Math.min(Math.max(length, SHORTEST_VIEW), whole.to - whole.from);
  from = Math.min(Math.max(from, whole.from), whole.to - length);
  return {from, to: from + length};
}

const scale = () => (canvas.clientWidth - LEFT) / (view.to - view.from);
const timeAt = x => view.from + (x - LEFT) / scale();

/** The index of the first span that ends at or after a moment. */
function firstFrom(spans, moment) {
  let low = 0;
  for (let high = spans.length; low < high;) {
    const middle = (low + high) >> 1;
    if (spans[middle].end < moment) low = middle + 1; else high = middle;
  }
  return low;
}

function drawAxis(context, x) {
  const rough = 110 / scale(), power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough);
  const [unit, suffix] = view.to >= 1e9 ? [1e9, "s"] : view.to >= 1e6 ? [1e6, "ms"] : [1e3, "µs"];
  const digits = Math.max(0, Math.ceil(Math.log10(unit / step) - 1e-9));
  for (let moment = Math.ceil(view.from / step) * step; moment <= view.to; moment += step) {
    context.fillStyle = "#d9dde4";
    context.fillRect(x(moment), 3, 1, height);
    if (x(moment) < canvas.clientWidth - 64) {
      write(context, `${(moment / unit).toFixed(digits)} ${suffix}`, x(moment) + 5, 11, {color: FAINT});
    }
  }
}

/** Draws times as shares of a row's height, from the bottom up. */
function stack(context, row, left, width, times, length) {
  let bottom = row.top + row.height;
  for (const [family, spent] of times) {
    const high = Math.min(bottom - row.top, row.height * spent / length);
    context.fillStyle = family.color;
    context.fillRect(left, bottom -= high, width, high);
  }
}

function drawWide(context, row, span, x) {
  const left = x(span.start), width = x(span.end) - left, family = span.name.family;
  if (span.calls > 1) {
    stack(context, row, left, width, [[family, span.busy - span.waited], [WAITING, span.waited]], span.end - span.start);
    return;
  }
  const waiting = x(span.start + span.waited) - left;
  context.fillStyle = family.color;
  context.fillRect(left + waiting, row.top, width - waiting - (row.depth && width > 3 ? 1 : 0), row.height);
  context.fillStyle = WAITING.color;
  context.fillRect(left, row.top, waiting, row.height);
  const text = span.name.text.replace(/^MPI_/, "") + (span.calls ? "" : ", which never returned");
  if (row.height >= 12 && width > 6.5 * text.length + 10) {
    write(context, text, left + 5, row.top + row.height / 2 + 0.5, {color: row.depth ? TEXT : "#fff", font: "11px"});
  }
}

/** Calls narrower than a pixel share its height in proportion to their time, so that none looks longer than it was. */
function drawRow(context, row, x) {
  const pixel = 1 / scale(), times = new Map();
  let column = 0;
  const add = (family, spent) => times.set(family, (times.get(family) ?? 0) + spent);
  function flush() {
    stack(context, row, column, 1, times, pixel);
    times.clear();
  }
  if (!row.depth) {
    const {started, ended, stopped} = row.rank, known = stopped < 0 ? ended : Math.max(stopped, row.spans.at(-1).end);
    context.fillStyle = COMPUTING.color;
    context.fillRect(x(started), row.top, x(known) - x(started), row.height);
    context.fillStyle = "#f0f2f5";
    context.fillRect(x(known), row.top, x(ended) - x(known), row.height);
    if (x(ended) - x(known) > 100 && row.height >= 12) {
      write(context, "not recorded", x(known) + 8, row.top + row.height / 2, {color: FAINT, font: "11px"});
    }
  }
  for (let i = firstFrom(row.spans, view.from); row.spans[i]?.start <= view.to; i++) {
    const span = row.spans[i];
    if (span.end - span.start >= pixel) {
      drawWide(context, row, span, x);
      continue;
    }
    for (let from = span.start, length = span.end - span.start; from < span.end;) {
      const at = Math.floor(x(from) + 1e-6), to = Math.min(span.end, Math.max(from + pixel / 100, timeAt(at + 1)));
      if (at !== column) flush();
      column = at;
      add(span.name.family, (span.busy - span.waited) * (to - from) / length);
      add(WAITING, span.waited * (to - from) / length);
      from = to;
    }
  }
  flush();
}

/** Returns the number of messages in view. It draws their arrows only if they are few enough to be told apart. */
function drawArrows(context, x) {
  const visible = [];
  for (let i = 0; i < data.arrows.length; i += 4) {
    const sent = data.arrows[i + 2], arrived = sent + data.arrows[i + 3];
    if (sent >= view.from && arrived <= view.to) visible.push([data.arrows[i], data.arrows[i + 1], sent, arrived]);
  }
  if (visible.length > MAX_ARROWS) return visible.length;
  context.strokeStyle = context.fillStyle = visible.length > 100 ? "#1b243066" : "#1b2430aa";
  context.lineWidth = 0.8;
  for (const [from, to, sent, arrived] of visible) {
    const [y1, y2] = [from, to].map(track => rowOfTrack.get(track)).map(row => row && row.top + row.height / 2);
    const x1 = x(sent), x2 = x(arrived), angle = Math.atan2(y2 - y1, x2 - x1);
    context.beginPath();
    context.moveTo(x1, y1);
    context.lineTo(x2, y2);
    context.stroke();
    context.beginPath();
    context.moveTo(x2, y2);
    for (const turn of [-0.4, 0.4]) context.lineTo(x2 - 6 * Math.cos(angle + turn), y2 - 6 * Math.sin(angle + turn));
    context.fill();
  }
  return visible.length;
}

function drawLabels(context) {
  const slow = rows.find(row => row.rank.number === data.slowRank), middle = row => row.top + row.height / 2;
  let taken = -Infinity;
  for (const row of rowOfTrack.values()) {
    const crowded = middle(row) < taken + 14 || (slow && Math.abs(middle(row) - middle(slow)) < 14);
    if (crowded && row !== slow) continue;
    taken = middle(row);
    const style = row === slow ? {color: ACCENT, font: "bold 13px"} : row.thread ? {color: FAINT} : {font: "13px"};
    write(context, row.thread ? `thread ${row.thread}` : `rank ${row.rank.number}`, LEFT - 10, taken, {...style, align: "right"});
  }
}

function draw() {
  const context = resetCanvas(canvas, height), factor = scale(), right = canvas.clientWidth;
  const x = moment => Math.min(right, Math.max(LEFT, LEFT + (moment - view.from) * factor));
  drawAxis(context, x);
  rows.forEach(row => drawRow(context, row, x));
  const arrows = drawArrows(context, x);
  drawLabels(context);
  $("view").textContent = [
    `Showing ${time(view.to - view.from)} of ${time(whole.to - whole.from)}.`,
    arrows > MAX_ARROWS ? "Zoom in to see messages."
      : data.leastWait ? `Arrows are the messages that were waited for ${time(data.leastWait)} or more.`
      : arrows ? "Arrows are messages." : "",
    data.resolution * factor > 3 ? `Calls within ${time(data.resolution)} are merged; convene trace --from --to shows each.` : "",
  ].filter(Boolean).join(" ");
}

function show(from, length) {
  view = within(from, length);
  draw();
}

function zoom(factor, around = (view.from + view.to) / 2) {
  const length = Math.max(SHORTEST_VIEW, (view.to - view.from) * factor);
  show(around - (around - view.from) * length / (view.to - view.from), length);
}

const pan = pixels => show(view.from + pixels / scale(), view.to - view.from);

function describe(event) {
  const row = rows.find(row => event.offsetY >= row.top && event.offsetY < row.top + row.height);
  if (!row || event.offsetX < LEFT) return null;
  const span = row.spans[firstFrom(row.spans, timeAt(event.offsetX - 1))], place = `rank ${row.rank.number} on ${row.rank.host}`;
  if (!span || span.start > timeAt(event.offsetX + 1)) return [place];
  const single = span.calls <= 1, comm = single && comms.get(span.comm);
  return [
    single ? span.name.text : `${plural(span.calls, "call")}, the longest ${span.name.text}`, place,
    `${time(span.busy)}${span.calls ? "" : ", and never returned"}${span.bytes ? ", " + size(span.bytes) : ""}`,
    single && span.peer >= 0 && `${span.name.category === "COLLECTIVE" ? "root:" : "with"} rank ${span.peer}`,
    comm && `in ${commName(comm)} (${comm.groups.join(" ↔ ")})`,
    span.waited && `waited ${time(span.waited)} for rank ${span.waitedFor}`];
}

let dragged = null;
canvas.onpointerdown = event => {
  dragged = event.clientX;
  canvas.setPointerCapture(event.pointerId);
};
canvas.onpointerup = canvas.onpointercancel = () => dragged = null;
canvas.onpointerleave = event => tip(event);
canvas.onpointermove = event => {
  tip(event, dragged === null && describe(event));
  if (dragged === null) return;
  pan(dragged - event.clientX);
  dragged = event.clientX;
};
canvas.addEventListener("wheel", event => {
  event.preventDefault();
  if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(event.deltaX);
  else zoom(Math.exp(event.deltaY * (event.deltaMode ? 0.05 : 0.003)), timeAt(Math.max(LEFT, event.offsetX)));
}, {passive: false});
canvas.onkeydown = event => ({
  ArrowLeft: () => pan(-100), ArrowRight: () => pan(100), "+": () => zoom(0.5), "-": () => zoom(2),
})[event.key]?.();
$("zoom-in").onclick = () => zoom(0.5);
$("zoom-out").onclick = () => zoom(2);
$("zoom-all").onclick = () => show(whole.from, Infinity);
$("save").onclick = () => Object.assign(element("a"), {href: canvas.toDataURL(), download: "timeline.png"}).click();
addEventListener("resize", draw);

const used = new Set(data.calls.map(([name]) => names[name].family));
legend("timeline-legend", [COMPUTING, WAITING, ...[MESSAGES, COLLECTIVE, FILES, OTHER, REGION].filter(family => used.has(family))]);
draw();
