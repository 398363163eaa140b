
// The time range that the timeline shows.

const SHORTEST_VIEW = 200;
const whole = {from: data.from, to: Math.max(data.to, data.from + SHORTEST_VIEW)};
const opening = workingTime();
let view = opening;

/** From the end of the first MPI_Init to the start of the last MPI_Finalize, or to where the logs stop. */
function workingTime() {
  const isSetUp = span => span?.name.category === "LIFECYCLE" && span.calls === 1;
  let from = Infinity, to = 0;
  for (const row of rows) {
    const first = row.spans[0], last = row.spans.at(-1), main = row === firstRows.get(row.rank.number);
    if (main || first) from = Math.min(from, isSetUp(first) ? first.end : main ? row.rank.started : first.start);
    if (last && last !== first && isSetUp(last)) to = Math.max(to, last.start);
    else to = Math.max(to, main ? recordedUntil(row) : last?.end ?? 0);
  }
  from = Math.max(from, whole.from);
  to = Math.min(to, whole.to);
  return from < to ? within(from, to - from) : whole;
}

function within(from, length) {
  length = Math.min(Math.max(length, SHORTEST_VIEW), whole.to - whole.from);
  from = Math.min(Math.max(from, whole.from), whole.to - length);
  return {from, to: from + length};
}

const scale = () => (canvas.clientWidth - LEFT) / (view.to - view.from);
const timeAt = x => view.from + (x - LEFT) / scale();

/** Where a moment lies on the canvas, or the nearer edge of the view. It reads the page's layout only once. */
function projection() {
  const factor = scale(), right = canvas.clientWidth;
  return moment => Math.min(right, Math.max(LEFT, LEFT + (moment - view.from) * factor));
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
