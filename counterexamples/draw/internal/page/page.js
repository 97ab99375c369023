"use strict";

const byId = (id) => document.getElementById(id);
const run = JSON.parse(byId("run").textContent);
const last = run.steps.length;
const picture = byId("rows").querySelector("svg");
const arrows = [...picture.querySelectorAll("g[data-sent]")].map((group) => ({
  group, sent: Number(group.dataset.sent), ended: Number(group.dataset.ended),
}));
const captions = byId("captions").children;
const mostMessages = 200;
const mostArrowsInFull = 60;

// For each node, the numbers of its steps.
const turns = run.nodes.map(() => []);
run.steps.forEach((step, i) => turns[step.lane].push(i + 1));

// For each node, the names of the variables that change at some step.
const changing = run.nodes.map((node, lane) => {
  const first = new Map(node.vars.map((v) => [v.name, v.value]));
  const later = turns[lane].flatMap((number) => run.steps[number - 1].after.vars);
  return new Set(later.filter((v) => first.get(v.name) !== v.value).map((v) => v.name));
});

let now = 0;
let addressTimer;

// Strings become text nodes, so nothing from a trace is ever read as markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  for (const child of children) made.append(child);
  return made;
}

function stateAt(lane, step) {
  const turn = turns[lane].findLast((number) => number <= step);
  return turn ? run.steps[turn - 1].after : run.nodes[lane];
}

function variableView({ name, value, zero }, was) {
  const label = element("span", "name", name + " ");
  if (was === value) return element("span", zero ? "zero" : "", label, value);
  return element("span", "changed", label, element("del", "", was ?? ""), " → ", element("ins", "", value));
}

function phaseView({ phase, status }) {
  return element("span", "phase " + phase, status);
}

function nodeView(lane) {
  const state = stateAt(lane, now);
  const earlier = stateAt(lane, now - 1);
  const title = element("div", "title", element("h3", "", state.name));
  if (run.roles[lane]) title.append(element("span", "name", run.roles[lane]));
  if (earlier.status !== state.status) {
    title.append(element("span", "turn", element("del", "", earlier.status), " → ", phaseView(state)));
  } else {
    title.append(phaseView(state));
  }
  const before = new Map(earlier.vars.map((v) => [v.name, v.value]));
  const shown = state.vars.filter((v) => byId("unfold").checked || changing[lane].has(v.name));
  const view = element("section", "node", title);
  for (const v of shown) view.append(variableView(v, before.get(v.name)));
  if (state.waits) view.append(element("span", "waits", state.waits));
  view.classList.toggle("current", run.steps[now - 1]?.lane === lane);
  view.classList.toggle("folded", shown.length === 0);
  return view;
}

function showMessages() {
  const flying = run.messages.filter((m) => m.sent <= now && now < m.ended).sort((a, b) => a.sent - b.sent);
  byId("flying").textContent = flying.length ? `In flight: ${flying.length}` : "Nothing in flight";
  const items = flying.slice(0, mostMessages).map((m) =>
    element("li", "", m.text, element("span", "name", m.sent ? `  sent in ${m.sent}` : "  from the start")));
  if (flying.length > mostMessages) items.push(element("li", "name", `and ${flying.length - mostMessages} more`));
  byId("messages").replaceChildren(...items);
}

// Returns the least change to a scroll position that brings from..to into a window of some size.
function scrolledTo(position, size, from, to) {
  return Math.min(Math.max(position, to - size), from);
}

// The sender comes into view first, so that the step's own lane has the last word.
function scrollToStep() {
  const diagram = byId("diagram");
  const height = diagram.clientHeight - byId("names").offsetHeight;
  const width = diagram.clientWidth - byId("captions").offsetWidth;
  const context = Math.min(height / 4, 100);
  diagram.scrollTop = scrolledTo(diagram.scrollTop, height, run.tops[now] - context, run.tops[now + 1] + context);
  const step = run.steps[now - 1];
  if (!step) return;
  let left = diagram.scrollLeft;
  left = scrolledTo(left, width, run.lanes[step.from] - 30, run.lanes[step.from] + 30);
  left = scrolledTo(left, width, step.left, step.right);
  diagram.scrollLeft = scrolledTo(left, width, run.lanes[step.lane] - 30, run.lanes[step.lane] + 30);
}

function showDiagram() {
  byId("cursor").style.top = `${run.tops[now]}px`;
  byId("cursor").style.height = `${run.tops[now + 1] - run.tops[now]}px`;
  byId("future").style.top = now === last ? "100%" : `${run.tops[now + 1]}px`;
  byId("captions").querySelector(".chosen")?.classList.remove("chosen");
  captions[now].classList.add("chosen");
  for (const { group, sent, ended } of arrows) group.classList.toggle("current", sent === now || ended === now);
  scrollToStep();
}

// Browsers limit how often a page may change its address, and a key that is held down goes past that.
function showAddress() {
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => history.replaceState(null, "", `#${now}`), 150);
}

function show(number) {
  now = Math.max(0, Math.min(last, number));
  const step = run.steps[now - 1] ?? { text: "", note: "" };
  const at = step.time ? `, at ${step.time}` : "";
  const repeats = run.cycleStart && now >= run.cycleStart ? ", in the cycle that repeats for ever" : "";
  byId("position").textContent = now ? `Step ${now} of ${last}${at}${repeats}` : "Before the first step";
  byId("text").textContent = step.text;
  byId("note").textContent = step.note;
  byId("slider").value = now;
  byId("nodes").replaceChildren(...run.nodes.map((_, lane) => nodeView(lane)));
  showMessages();
  document.querySelector(".node.current")?.scrollIntoView({ block: "nearest" });
  showDiagram();
  showAddress();
}

const sameNode = () => turns[run.steps[now - 1]?.lane] ?? [];
const back = () => now - 1;
const forward = () => (now === last && run.cycleStart) || now + 1;
const moves = new Map(Object.entries({
  ArrowLeft: back,
  ArrowUp: back,
  ArrowRight: forward,
  ArrowDown: forward,
  PageUp: () => now - 10,
  PageDown: () => now + 10,
  Home: () => 0,
  End: () => last,
  p: () => sameNode().findLast((number) => number < now) ?? now,
  n: () => sameNode().find((number) => number > now) ?? now,
  s: () => run.steps[now - 1]?.sent ?? now,
}));

addEventListener("keydown", (event) => {
  if (!moves.has(event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  show(moves.get(event.key)());
});
byId("back").addEventListener("click", () => show(back()));
byId("forward").addEventListener("click", () => show(forward()));
byId("slider").addEventListener("input", (event) => show(event.target.valueAsNumber));
byId("unfold").addEventListener("change", () => show(now));
for (const part of [picture, byId("captions")]) {
  part.addEventListener("click", (event) => {
    const y = event.clientY - picture.getBoundingClientRect().top;
    show(run.tops.findLastIndex((top) => top <= y));
  });
}
addEventListener("resize", scrollToStep);

// An address that ends in #7 opens at step 7.
const showLinked = () => show(/^#\d+$/.test(location.hash) ? Number(location.hash.slice(1)) : last);
addEventListener("hashchange", showLinked);
picture.classList.toggle("busy", arrows.length > mostArrowsInFull);
byId("fold").hidden = run.nodes.every((node, lane) => node.vars.every((v) => changing[lane].has(v.name)));
showLinked();
