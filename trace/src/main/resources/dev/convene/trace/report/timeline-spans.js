
// Draws the calls and regions of one row of the timeline.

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
  const left = x(span.start), width = x(span.end) - left;
  if (span.calls > 1) {
    stack(context, row, left, width, [[span.family, span.busy - span.waited], [WAITING, span.waited]], span.end - span.start);
    return;
  }
  const waiting = x(span.start + span.waited) - left;
  context.fillStyle = span.family.color;
  context.fillRect(left + waiting, row.top, width - waiting - (row.depth && width > 3 ? 1 : 0), row.height);
  context.fillStyle = WAITING.color;
  context.fillRect(left, row.top, waiting, row.height);
  if (row.height < 11 || width < 30) return;
  const text = span.name.text.replace(/^MPI_/, "") + (span.calls ? "" : `, which never ${row.depth ? "ended" : "returned"}`);
  if (width > textWidth(text, "11px") + 10) {
    write(context, text, left + 5, middle(row) + 0.5, {color: row.depth ? TEXT : "#fff", font: "11px"});
  }
}

function drawBackground(context, row, x) {
  const start = x(row.rank.started), known = x(recordedUntil(row)), end = x(row.rank.ended);
  context.fillStyle = COMPUTING.color;
  context.fillRect(start, row.top, known - start, row.height);
  context.fillStyle = UNRECORDED.color;
  context.fillRect(known, row.top, end - known, row.height);
  if (end - known > 100 && row.height >= 11) write(context, UNRECORDED.label, known + 8, middle(row), {color: FAINT, font: "11px"});
}

/** Calls narrower than a pixel share its height in proportion to their time, so that none looks longer than it was. */
function drawRow(context, row, x, pixel) {
  const times = new Map();
  let column = 0;
  const add = (family, spent) => times.set(family, (times.get(family) ?? 0) + spent);
  function flush() {
    stack(context, row, column, 1, times, pixel);
    times.clear();
  }
  if (!row.depth) drawBackground(context, row, x);
  for (let i = firstFrom(row.spans, view.from); row.spans[i]?.start <= view.to; i++) {
    const span = row.spans[i];
    if (span.end - span.start >= pixel) {
      drawWide(context, row, span, x);
      continue;
    }
    for (let from = span.start, length = span.end - span.start; from < span.end;) {
      const at = Math.floor(x(from) + 1e-6), edge = view.from + (at + 1 - LEFT) * pixel;
      const to = Math.min(span.end, Math.max(from + pixel / 100, edge));
      if (at !== column) flush();
      column = at;
      add(span.family, (span.busy - span.waited) * (to - from) / length);
      add(WAITING, span.waited * (to - from) / length);
      from = to;
    }
  }
  flush();
}
