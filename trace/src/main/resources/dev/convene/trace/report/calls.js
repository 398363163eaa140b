
// The table of the totals of each call and region.

function showCalls() {
  const calls = data.calls.map(([name, calls, spent, bytes]) => ({...names[name], calls, spent, bytes}));
  const order = call => call.category === "REGION" ? 1 : call.category === "LIFECYCLE" ? 2 : 0;
  const longest = largest(calls.filter(call => order(call) < 2).map(call => call.spent)) || 1;
  table("calls", [
    {heading: "Call", key: call => call.text, ascending: true, cell: call => call.text},
    {heading: "", cell: call => meter([[call.family.color, order(call) < 2 ? call.spent / longest : 0]])},
    timeColumn("Time", call => call.spent),
    countColumn("Count", call => call.calls),
    {heading: "Bytes", key: call => call.bytes, cell: call => call.bytes ? size(call.bytes) : ""},
  ], calls.sort((a, b) => order(a) - order(b)), {
    decorate(row, call) {
      row.classList.toggle("faint", order(call) === 2);
      row.firstChild.title = call.text;
    },
  });
}

showCalls();
