// The nodes, the messages in flight, the steps so far and the diagram.
import { button, byId, element, fill } from "./dom.js";

// showBoard draws a position. The player has take(move), force(kind, subject), delay(id) and goTo(step).
export function showBoard(state, position, puzzle, player) {
  const { at, steps } = state;
  byId("restart").disabled = byId("undo").disabled = at === 0;
  byId("redo").disabled = at === steps.length;
  byId("where").textContent = (at < steps.length ? `step ${at} of ${steps.length}` : `step ${at}`) +
    (position.time ? `, at ${position.time}` : "");
  byId("assumptions").textContent = position.assumptions;
  byId("hint").hidden = steps.length > 3 || Boolean(state.saved);
  showGoal(position, puzzle);
  showFindings(position, puzzle);
  fill("nodes", position.nodes.map((node) => nodeCard(node, state, position, player)));
  showSteps(state, player);
  showDiagram(state, position, player);
}

function showGoal({ goals }, puzzle) {
  if (!goals && !puzzle) return fill("goal");
  const words = puzzle
    ? [element("p", {}, puzzle.question), element("p", { className: "help" }, puzzle.reading)]
    : goals.map((goal) => element("p", {}, goal.find
      ? [goal.find, ...(goal.then ?? [])].flatMap((expression, i) =>
        [i === 0 ? "Make this true: " : ", and later this: ", element("code", {}, expression)])
      : `Find a run that breaks this claim: ${goal.says}.`));
  fill("goal", element("div", { className: "banner" }, element("h2", {}, "Can you make it happen?"), words));
}

function showFindings({ findings, prompted }, puzzle) {
  // A deadlock also starves its nodes, in the same words.
  const byExplanation = Map.groupBy(findings ?? [], (finding) => `${finding.step} ${finding.explanation}`);
  fill("findings", [...byExplanation.values()].map((same) => {
    const { isGoal, property, step, explanation } = same[0];
    const culprit = same[0].endless ? "This endless run" : `Step ${step}`;
    let title = `${culprit} violates ${same.map((finding) => finding.property).join(" and ")}`;
    if (isGoal) title = `It happens, in step ${step}`;
    if (property === "mistake") title = "A mistake in the protocol's code";
    return element("div", { className: "banner " + (isGoal ? "reached" : "violated") }, element("h2", {}, title),
      isGoal && puzzle && element("p", {}, puzzle.ifPossible),
      (explanation ?? []).map((sentence) => element("p", {}, sentence.replaceAll(" -> ", " → "))));
  }), prompted > 0 && element("p", { className: "help" },
    `Step ${prompted} is prompted by talk outside the protocol. From there on, only fifo is judged.`));
}

// The labels of the steps that need no more words than these.
const imperatives = { requests: "Request", exits: "Exit", cancels: "Cancel" };

function nodeCard(node, state, position, player) {
  const moves = node.moves ?? [];
  const inbox = (position.messages ?? []).filter((message) => message.to === node.node);
  const phase = node.phase === "critical" ? "inside" : node.phase;
  const isPlain = node.role && node.phase === "idle";
  const faults = moves.filter((move) => move.unusual).map((move) => [move.label, () => player.take(move)]);
  if (mayForce(state, position) && node.phase !== "down" && !moves.some((move) => move.kind === "crash")) {
    faults.push(["crashes", () => player.force("crash", node.node)]);
  }
  return element("article", { className: "node " + node.phase, id: "node-" + node.node },
    element("h2", {}, node.node, element("span", { className: "badge" }, isPlain ? node.role : phase),
      node.shared && element("span", { className: "badge" }, "shared"),
      node.cut && element("span", { className: "badge" }, "cut off"),
      faults.length > 0 && button("⋯", (event) => showMenu(event, node.node + "…", faults),
        { className: "more", ariaLabel: "More that can happen to " + node.node })),
    element("div", { className: "moves" }, moves.filter((move) => !move.unusual).map((move) =>
      button(imperatives[move.label] ?? move.label, () => player.take(move), { className: move.kind })),
      node.waits && element("p", { className: "help" }, node.waits)),
    variables(node, position.nodes.length <= 3),
    element("div", { className: "inbox" }, inbox.length > 0 && element("h3", {}, "On its way here"),
      inbox.map((message) => messageChip(message, state, position, player))));
}

// Where there are many nodes, variables that are not in use take no room.
function variables({ vars, clock, timers, changed }, showZeros) {
  const all = (vars ?? []).filter(({ name, zero }) => showZeros || !zero || changed?.includes(name));
  if (clock) all.push({ name: "clock", value: String(clock) });
  if (timers) all.push({ name: "timers", value: timers.join(", ") });
  return element("dl", {}, all.map(({ name, value, zero }) =>
    element("div", { className: changed?.includes(name) ? "changed" : zero ? "zero" : "" },
      element("dt", {}, name), element("dd", {}, value))));
}

// In free play a click may raise the budget of a fault. A quiz has its own assumptions.
const mayForce = (state, position) => state.puzzle === null && position.goesOn;

// fatesOf lists what the player can do to a message, with its delivery first.
function fatesOf(message, state, position, player) {
  const moves = message.moves ?? [];
  const fates = moves.filter((move) => !move.unusual).map((move) => ["deliver", () => player.take(move)]);
  fates.push([state.delayed.includes(message.id) ? "resume" : "delay", () => player.delay(message.id)]);
  for (const kind of ["drop", "duplicate"]) {
    const move = moves.find((each) => each.kind === kind);
    if (move) fates.push([kind, () => player.take(move)]);
    else if (moves.length > 0 && !message.notice && mayForce(state, position)) {
      fates.push([kind, () => player.force(kind, message.id)]);
    }
  }
  return fates;
}

const nameOf = (message) => (message.notice ? `${message.from} is down` : `${message.text} from ${message.from}`);

function messageChip(message, state, position, player) {
  const fates = new Map(fatesOf(message, state, position, player));
  const deliver = fates.get("deliver");
  const title = deliver ? "Deliver it" : "The network delivers another message first";
  return element("div", { className: "message" + (state.delayed.includes(message.id) ? " delayed" : "") },
    button(nameOf(message), deliver, { disabled: !deliver, className: "deliver", title }),
    element("div", { className: "fates" }, [...fates].filter(([label]) => label !== "deliver")
      .map(([label, act]) => button(label, act, { className: label }))));
}

function showMenu(event, title, choices) {
  const menu = byId("menu");
  fill("menu", element("h3", {}, title), choices.map(([label, act]) => button(label, () => {
    menu.hidePopover();
    act();
  })));
  menu.showPopover();
  // A click by the keyboard has no place of its own.
  const { x, y } = event.detail ? event : event.target.getBoundingClientRect();
  menu.style.left = Math.max(Math.min(x, innerWidth - menu.offsetWidth - 8), 0) + "px";
  menu.style.top = Math.max(Math.min(y, innerHeight - menu.offsetHeight - 8), 0) + "px";
  menu.querySelector("button").focus();
}

function showSteps({ steps, at, cycle }, player) {
  fill("steps", steps.map((words, i) => {
    const classes = [i >= at && "ahead", i === at - 1 && "current", cycle > 0 && i >= steps.length - cycle && "cycle"];
    return element("li", { className: classes.filter(Boolean).join(" ") }, button(words, () => player.goTo(i + 1)));
  }));
  const list = byId("steps");
  list.scrollTop = (list.querySelector(".current")?.offsetTop ?? 0) - list.clientHeight / 2;
}

function showDiagram(state, position, player) {
  const frame = byId("diagram");
  const image = new DOMParser().parseFromString(position.diagram, "image/svg+xml").documentElement;
  // It shrinks to fit only as far as its words stay legible.
  const width = image.viewBox.baseVal.width;
  const limits = { maxWidth: width * 1.4 + "px", minWidth: width * (innerWidth < 720 ? 0.65 : 0.8) + "px" };
  const sheet = element("div", {}, laneNames(image), image);
  Object.assign(sheet.style, limits);
  frame.replaceChildren(sheet);
  for (const message of position.messages ?? []) {
    for (const arrow of image.querySelectorAll(`[data-message="${message.id}"]`)) {
      arrow.classList.add("flying");
      arrow.classList.toggle("delayed", state.delayed.includes(message.id));
      for (const line of arrow.querySelectorAll("path, line")) {
        const target = line.cloneNode(); // a thin line is hard to hit
        target.setAttribute("class", "target");
        arrow.append(target);
      }
      const title = `${nameOf(message)} to ${message.to}`;
      arrow.onclick = (event) => showMenu(event, title, fatesOf(message, state, position, player));
    }
  }
  frame.scrollTop = frame.scrollHeight;
}

// laneNames is a copy of the top of a diagram, to stay in view while the rest scrolls.
function laneNames(image) {
  const body = image.querySelector(":scope > g[transform]");
  const top = image.cloneNode();
  top.viewBox.baseVal.height = body.transform.baseVal[0].matrix.f;
  top.append(...[...image.children].filter((part) => part !== body).map((part) => part.cloneNode(true)));
  top.removeAttribute("height");
  return element("div", { className: "names", ariaHidden: "true" }, top);
}

// nextDuty is the step that comes next if nobody interferes.
export function nextDuty({ delayed }, position) {
  const messages = (position.messages ?? []).filter((message) => !delayed.includes(message.id));
  const duties = [...messages, ...position.nodes].flatMap((each) => each.moves ?? []).filter((move) => move.obligatory);
  // A token that never rests must not keep a node inside for ever.
  const exit = duties.find((move) => move.kind === "exit");
  return exit && position.taken % 8 === 0 ? exit : duties.find((move) => move.kind !== "timer") ?? duties[0];
}
