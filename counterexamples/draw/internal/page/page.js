"use strict";

const byId = (id) => document.getElementById(id);
const run = JSON.parse(byId("run").textContent);
const last = run.steps.length;
const picture = byId("rows").querySelector("svg");
const arrows = [...picture.querySelectorAll("g[data-sent]")].map((group) => ({
  group, sent: Number(group.dataset.sent), ended: Number(group.dataset.ended),
}));
const rowShare = run.rowHeight / picture.viewBox.baseVal.height;
const mostMessages = 200;
const mostArrowsInFull = 60;

// For each node, the numbers of its steps.
const turns = run.nodes.map(() => []);
run.steps.forEach((step, i) => turns[step.lane].push(i + 1));

let now = 0;

// Strings become text nodes, so nothing from a trace is ever read as markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  for (const child of children) made.append(child);
  return made;
}

function stateAt(lane, time) {
  const turn = turns[lane].findLast((number) => number <= time);
  return turn ? run.steps[turn - 1].after : run.nodes[lane];
}

function variableView({ name, value, zero }, was) {
  const label = element("span", "name", name + " ");
  if (was === value) return element("span", zero ? "zero" : "", label, value);
  return element("span", "changed", label, element("del", "", was ?? ""), " → ", element("ins", "", value));
}

function nodeView(lane) {
  const state = stateAt(lane, now);
  const before = new Map(stateAt(lane, now - 1).vars.map((v) => [v.name, v.value]));
  const vars = element("div", "vars");
  for (const v of state.vars) vars.append(variableView(v, before.get(v.name)));
  const title = element("div", "", element("h3", "", state.name), element("span", "phase " + state.phase, state.phase));
  return element("section", run.steps[now - 1]?.lane === lane ? "node current" : "node", title, vars);
}

function showMessages() {
  const flying = run.messages.filter((m) => m.sent <= now && now < m.ended).sort((a, b) => a.sent - b.sent);
  byId("flying").textContent = flying.length ? `In flight: ${flying.length}` : "Nothing in flight";
  const items = flying.slice(0, mostMessages).map((m) =>
    element("li", "", m.text, element("span", "name", m.sent ? `  sent in ${m.sent}` : "  from the start")));
  if (flying.length > mostMessages) items.push(element("li", "name", `and ${flying.length - mostMessages} more`));
  byId("messages").replaceChildren(...items);
}

function showDiagram() {
  const percent = (rows) => `${100 * rows * rowShare}%`;
  Object.assign(byId("cursor").style, { top: percent(now), height: percent(1) });
  byId("future").style.top = now === last ? "100%" : percent(now + 1);
  for (const { group, sent, ended } of arrows) group.classList.toggle("current", sent === now || ended === now);
  const { scrollLeft } = byId("diagram");
  byId("cursor").scrollIntoView({ block: "nearest" });
  byId("diagram").scrollLeft = scrollLeft;
}

function show(time) {
  now = Math.max(0, Math.min(last, time));
  const step = run.steps[now - 1] ?? { text: "", note: "" };
  const repeats = run.cycleStart && now >= run.cycleStart ? ", in the cycle that repeats for ever" : "";
  byId("position").textContent = now ? `Step ${now} of ${last}${repeats}` : "Before the first step";
  byId("text").textContent = step.text;
  byId("note").textContent = step.note;
  byId("slider").value = now;
  byId("nodes").replaceChildren(...run.nodes.map((_, lane) => nodeView(lane)));
  document.querySelector(".node.current")?.scrollIntoView({ block: "nearest" });
  showMessages();
  showDiagram();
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
picture.addEventListener("click", (event) => {
  const { top, height } = picture.getBoundingClientRect();
  show(Math.floor((event.clientY - top) / (height * rowShare)));
});

// An address that ends in #7 opens at step 7.
const showLinked = () => show(/^#\d+$/.test(location.hash) ? Number(location.hash.slice(1)) : last);
addEventListener("hashchange", showLinked);
picture.classList.toggle("busy", arrows.length > mostArrowsInFull);
showLinked();
