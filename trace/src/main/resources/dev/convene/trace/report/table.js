
// A table that a click on a heading sorts. A second click reverses the order, and a third restores the first one.

/**
 * A column has a `heading` and a `cell` for each item. With a `key` it can be sorted: from the largest, or from the
 * smallest if it is `ascending`. `decorate` gets each row with its item. Only the first `limit` rows are shown.
 */
function table(id, columns, items, {decorate, limit = Infinity}) {
  const node = $(id), body = element("tbody"), collator = new Intl.Collator("en", {numeric: true});
  const compare = (a, b) => typeof a === "string" ? collator.compare(a, b) : a - b;
  const headings = columns.map(column => {
    const button = element("button", column.heading);
    button.onclick = () => sortBy(column);
    return element("th", column.key ? button : column.heading, column.className);
  });
  let sorted = null, clicks = 0;

  function sortBy(column) {
    clicks = column === sorted ? (clicks + 1) % 3 : 1;
    sorted = clicks ? column : null;
    fill();
    node.parentElement.scrollTop = 0;
  }

  function fill() {
    const sign = (clicks === 1) === Boolean(sorted?.ascending) ? 1 : -1;
    const ordered = sorted ? items.toSorted((a, b) => sign * compare(sorted.key(a), sorted.key(b))) : items;
    headings.forEach((heading, i) => heading.ariaSort = columns[i] !== sorted ? null : sign > 0 ? "ascending" : "descending");
    node.classList.toggle("sorted", Boolean(sorted));
    body.replaceChildren(...ordered.slice(0, limit).map(item => {
      const row = element("tr", columns.map(column => element("td", column.cell(item), column.className)));
      decorate(row, item);
      return row;
    }));
  }

  node.append(element("thead", element("tr", headings)), body);
  fill();
}

const timeColumn = (heading, key) => ({heading, key, cell: item => time(key(item))});
const countColumn = (heading, key) => ({heading, key, cell: item => count(key(item))});
