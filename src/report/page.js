"use strict";
// Text from the profile reaches the page only through textContent and attributes.
const { about, names, functions } = JSON.parse(document.getElementById("data").textContent);
const [NAME, CONTEXT, SECTION, WEIGHT, BASE, DETAIL] = [0, 1, 2, 3, 4, 5];
const PAGE_ROWS = 100;
const byId = (id) => document.getElementById(id);
const numbers = new Intl.NumberFormat("en");
const amount = (value) => (about.isTime ? `${(value / 1e9).toFixed(4)} s` : numbers.format(BigInt(value)));
const percent = (value) => `${value.toFixed(2)}%`;
let matchesName = () => true;
let query = "";

function add(parent, tag, text = "", attributes = {}) {
  const element = document.createElementNS(parent.namespaceURI, tag);
  element.textContent = text;
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return parent.appendChild(element);
}

function drawFigures(list, figures) {
  for (const [label, value] of figures) {
    add(list, "dt", label);
    add(list, "dd", /^\d+$/.test(value) ? numbers.format(BigInt(value)) : value);
  }
}

function drawCurve() {
  const { points, counts, hot, cold } = about.curve;
  const svg = byId("curve");
  const x = (count) => 44 + (500 * Math.log10(Math.max(count, 1))) / Math.log10(Math.max(counts, 10));
  const y = (cutoff) => 190 - cutoff / 5600;
  for (let share = 0; share <= 100; share += 25) {
    add(svg, "line", "", { x1: 44, x2: 544, y1: y(share * 1e4), y2: y(share * 1e4) });
    add(svg, "text", `${share}%`, { x: 38, y: y(share * 1e4) + 4, "text-anchor": "end" });
  }
  for (let count = 1; count <= Math.max(counts, 10); count *= 10) {
    add(svg, "text", numbers.format(count), { x: x(count), y: 205, "text-anchor": "middle" });
  }
  const things = about.isTime ? "timers of the longest group" : "counts";
  add(svg, "text", `Share of the total that the largest ${things} make up, by their number`, { x: 294, y: 224, "text-anchor": "middle" });
  add(svg, "polyline", "", { points: points.map(([cutoff, count]) => `${x(count)},${y(cutoff)}`).join(" ") });
  for (const [label, cutoff, height] of [["hot \u2265", hot, 160], ["cold \u2264", cold, 182]]) {
    const [, count, threshold] = points.find((point) => point[0] === cutoff);
    const side = x(count) > 200 ? -1 : 1;
    add(svg, "line", "", { class: "threshold", x1: x(count), x2: x(count), y1: 10, y2: 190 });
    add(svg, "text", `${label} ${amount(threshold)}`, { x: x(count) + 5 * side, y: height, "text-anchor": side < 0 ? "end" : "start" });
  }
}

const share = (row) => (100 * row[WEIGHT]) / (about.sections[row[SECTION]][1] || 1);
const change = (row) => share(row) - row[BASE][0];
const fullName = (row) => (row[CONTEXT] ? `${row[CONTEXT]} @ ` : "") + names[row[NAME]][0];

function status(row) {
  if (row[BASE][1]) return "stale";
  if (row[BASE][0] === 0) return row[WEIGHT] > 0 ? "new" : "";
  return row[WEIGHT] > 0 ? "" : "gone";
}

const columns = [
  { title: about.isTime ? "Wall time" : "Total", key: (row) => Number(row[WEIGHT]), text: (row) => amount(row[WEIGHT]) },
  { title: "Share", key: share, text: (row) => percent(share(row)) },
  about.base && { title: "Base", key: (row) => row[BASE][0], text: (row) => percent(row[BASE][0]) },
  about.base && {
    title: "Change",
    key: change,
    text: (row) => (change(row) >= 0.005 ? "+" : "") + (Math.abs(change(row)) < 0.005 ? 0 : change(row)).toFixed(2),
    style: (row) => (Math.abs(change(row)) < 0.005 ? "" : change(row) > 0 ? "grew" : "shrank"),
  },
  about.base && { title: "Status", key: status, kind: "text" },
  about.sections.length > 1 && { title: "Group", key: (row) => about.sections[row[SECTION]][0], kind: "text" },
  { title: about.isTime ? "Timer" : "Function", key: fullName, kind: "name" },
].filter(Boolean);
let sorted = functions;
let limit = PAGE_ROWS;

function sortBy(column, heading) {
  const previous = heading.getAttribute("aria-sort");
  const ascending = previous ? previous === "descending" : Boolean(column.kind);
  for (const other of byId("columns").children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  const keyed = functions.map((row) => [column.key(row), row]);
  keyed.sort(([a], [b]) => (a === b ? 0 : a < b === ascending ? -1 : 1));
  sorted = keyed.map(([, row]) => row);
  drawTable();
}

function detailText(row) {
  if (!row[DETAIL]) return "Only the hottest functions have their counts on this page. Select this one with prof-filter to see them.";
  const [leftOut, text] = row[DETAIL];
  const lines = text.split("\n").slice(0, -1).map((line) => {
    const [depth, kind, place, name, value] = line.split("|");
    const what = [place, `  ${place} calls ${names[name][0]}`, `${place} inlines ${names[name][0]}`][kind];
    return `${amount(value).padStart(15)}  ${"    ".repeat(depth)}${what}`;
  });
  if (leftOut) lines.push(`${numbers.format(leftOut)} more rows are left out; prof-json has them all.`);
  return [...names[row[NAME]].slice(1), ...lines].join("\n") || "It has no counts in this profile.";
}

function toggle(line, row) {
  const isOpen = line.getAttribute("aria-expanded") === "true";
  line.setAttribute("aria-expanded", !isOpen);
  if (isOpen) return line.nextSibling.remove();
  const detail = add(line.parentNode, "tr", "", { class: "detail" });
  add(add(detail, "td", "", { colspan: columns.length }), "pre", detailText(row));
  line.after(detail);
}

function drawTable() {
  const found = query ? sorted.filter((row) => matchesName(row[NAME]) || row[CONTEXT].toLowerCase().includes(query)) : sorted;
  byId("rows").replaceChildren();
  for (const row of found.slice(0, limit)) {
    const line = add(byId("rows"), "tr", "", { class: "function", tabindex: 0, "aria-expanded": false });
    for (const column of columns) add(line, "td", (column.text ?? column.key)(row), { class: column.style?.(row) ?? column.kind ?? "" });
    line.onclick = () => toggle(line, row);
    line.onkeydown = (event) => event.key === "Enter" && toggle(line, row);
  }
  const [shown, matching, all] = [Math.min(limit, found.length), found.length, functions.length].map(numbers.format);
  byId("shown").textContent = `Showing ${shown} of ${query ? `${matching} that match, out of ${all}` : all}. Click one to open it.`;
  byId("more").hidden = found.length <= limit;
}

const frames = (about.flame ?? []).map(([parent, name, total, foldedCount, foldedTotal, base]) => ({ parent, name, total, foldedCount, foldedTotal, base, children: [] }));
frames.slice(1).forEach((frame) => frames[frame.parent].children.push(frame));
let zoomed = frames[0];

function frameColour(frame) {
  if (!about.base) return `hsl(${15 + ((frame.name * 37) % 35)} 75% var(--frame))`;
  const [now, before] = [frame.total / frames[0].total, frame.base / (frames[0].base || 1)];
  return `hsl(${now > before ? 358 : 213} ${(90 * Math.abs(now - before)) / Math.max(now, before)}% var(--frame))`;
}

function drawFlame() {
  const flame = byId("flame");
  const narrowest = (3 * zoomed.total) / flame.clientWidth;
  let deepest = 0;
  flame.replaceChildren();
  const box = (text, left, total, depth, title) => {
    const element = add(flame, "div", text, { title });
    Object.assign(element.style, { left: `${(100 * left) / zoomed.total}%`, width: `${(100 * total) / zoomed.total}%`, top: `${18 * depth}px` });
    deepest = Math.max(deepest, depth);
    return element;
  };
  const drawFrame = (frame, left, total, depth) => {
    const before = about.base ? `, ${percent((100 * frame.base) / (frames[0].base || 1))} in the base` : "";
    const title = `${names[frame.name][0]}\n${amount(frame.total)}, ${percent((100 * frame.total) / frames[0].total)}${before}`;
    const element = box(names[frame.name][0], left, total, depth, title);
    element.style.background = frameColour(frame);
    element.className = matchesName(frame.name) ? "" : "dim";
    element.onclick = () => {
      zoomed = frame;
      drawFlame();
    };
  };
  const above = [];
  for (let frame = zoomed; frame !== frames[0]; ) above.unshift((frame = frames[frame.parent]));
  above.forEach((frame, depth) => drawFrame(frame, 0, zoomed.total, depth));
  const pending = [[zoomed, 0, above.length]];
  while (pending.length) {
    let [frame, left, depth] = pending.pop();
    let { foldedCount, foldedTotal } = frame;
    drawFrame(frame, left, frame.total, depth);
    for (const child of frame.children) {
      if (child.total < narrowest) {
        foldedCount += 1;
        foldedTotal += child.total;
      } else {
        pending.push([child, left, depth + 1]);
        left += child.total;
      }
    }
    const label = `${numbers.format(foldedCount)} narrow ${foldedCount === 1 ? "frame" : "frames"} folded`;
    if (foldedTotal >= narrowest / 3) box(label, left, foldedTotal, depth + 1, `${label}\n${amount(BigInt(foldedTotal))}`).className = "folded";
  }
  flame.style.height = `${18 * (deepest + 1)}px`;
}

document.title = byId("title").textContent = about.title;
drawFigures(byId("figures"), about.figures);
if (about.base) {
  byId("changes-panel").hidden = byId("legend").hidden = false;
  byId("base").textContent = `Since ${about.base}`;
  drawFigures(byId("changes"), about.changes);
}
drawCurve();
for (const column of columns) {
  const heading = add(byId("columns"), "th", "", { class: column.kind ?? "" });
  add(heading, "button", column.title).onclick = () => sortBy(column, heading);
}
if (about.sections.length === 1) byId("columns").firstChild.setAttribute("aria-sort", "descending");
drawTable();
const hasFlame = frames.length > 0 && frames[0].total > 0;
byId("flame-panel").hidden = !hasFlame;
if (hasFlame) drawFlame();
byId("more").onclick = () => {
  limit *= 3;
  drawTable();
};
let searchable;
byId("search").oninput = (event) => {
  searchable ??= names.map((spellings) => spellings.join("\n").toLowerCase());
  query = event.target.value.trim().toLowerCase();
  matchesName = (name) => searchable[name].includes(query);
  limit = PAGE_ROWS;
  drawTable();
  if (hasFlame) drawFlame();
};
