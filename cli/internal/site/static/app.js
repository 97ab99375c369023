// The playground's state, and all that changes it.
import { nextDuty, showBoard } from "./board.js";
import { byId, element, notify } from "./dom.js";
import { flagsOf, fromLink, settingsOf, toLink } from "./link.js";
import { Program, Stopped } from "./program.js";
import { showReport } from "./report.js";
import { showSetup, valueOf, withValue } from "./setup.js";

const largestFile = 16 << 20;
const pace = 550; // milliseconds between the steps of a run that goes by itself
const patience = 30_000; // milliseconds until a step counts as endless

const board = new Program();
const checker = new Program(({ task, states }) => {
  byId("progress").textContent = `${states.toLocaleString("en")} states: ${task}`;
});

let catalog;
let state;
let position;
let running = false;
let checking = false;
// refusal is the error about the settings in the form, if those are not the state's.
let refusal = null;

const noSteps = { steps: [], at: 0, cycle: 0, property: "", delayed: [], saved: "" };

const runOf = ({ settings, steps, cycle, property, saved, at }) =>
  ({ flags: flagsOf(settings), steps, cycle, property, saved, at });

async function askBoard(request) {
  const watchdog = setTimeout(() => board.stop(new Error("this takes too long; a step may never return")), patience);
  return board.ask(request).finally(() => clearTimeout(watchdog));
}

// Actions happen one after another, each on the state that the last one left.
let actions = Promise.resolve();
let pending = 0;

function act(action) {
  pending++;
  document.body.ariaBusy = "true";
  actions = actions.then(action).catch((error) => notify(error.message, true)).finally(() => {
    pending--;
    document.body.ariaBusy = String(pending > 0);
  });
  return actions;
}

// moveTo changes the state, unless the program refuses the change.
async function moveTo(change) {
  const next = { ...state, ...change };
  position = await askBoard({ do: "position", ...runOf(next) });
  next.at = position.taken;
  const isNewSystem = !state || String(next.settings) !== String(state.settings) || next.puzzle !== state.puzzle;
  state = next;
  notify(position.stuck && `The run stops here: ${position.stuck}`, true);
  if (isNewSystem) {
    if (checking) checker.stop();
    showReport(null);
  }
  if (isNewSystem || refusal) showForm(state);
  refusal = null;
  showBoard(state, position, catalog.puzzles?.[state.puzzle], player);
  byId("share").disabled = byId("check").disabled = Boolean(state.saved);
  showRunButton();
  history.replaceState(null, "", state.saved ? "#" : toLink(state));
}

function showForm(shown) {
  const onSettings = (settings) => act(() => changeSettings(settings));
  showSetup(catalog, shown, onSettings, (puzzle) => act(() => choosePuzzle(puzzle)));
}

// changeSettings keeps the steps if they can all still happen. Settings that are refused stay in
// the form, since it may take two changes to get from good ones to good ones.
async function changeSettings(settings) {
  setRunning(false);
  const change = { ...noSteps, settings, puzzle: null };
  const sameProtocol = !state.saved && valueOf(settings, "proto") === valueOf(state.settings, "proto");
  const kept = { ...change, steps: state.steps.slice(0, state.at), at: state.at };
  showForm(change);
  try {
    const keeps = sameProtocol && !(await askBoard({ do: "position", ...runOf(kept) })).stuck;
    await moveTo(keeps ? kept : change);
  } catch (error) {
    refusal = error;
    throw error;
  }
}

function choosePuzzle(puzzle) {
  const settings = puzzle === null ? withValue(state.settings, "props", "") : settingsOf(catalog.puzzles[puzzle].flags);
  setRunning(false);
  return moveTo({ ...noSteps, settings, puzzle });
}

function take(move, settings = state.settings) {
  const { steps, at } = state;
  if (steps[at] === move.words) return moveTo({ settings, at: at + 1 });
  return moveTo({ settings, steps: [...steps.slice(0, at), move.words], at: at + 1, cycle: 0 });
}

// goTo forgets the delays of messages that are no longer in flight, since others may get their IDs.
async function goTo(at) {
  await moveTo({ at });
  const delayed = state.delayed.filter((id) => position.messages?.some((message) => message.id === id));
  if (delayed.length < state.delayed.length) await moveTo({ delayed });
}

const movesOf = ({ messages, nodes }) => [...(messages ?? []), ...nodes].flatMap((each) => each.moves ?? []);

const budgets = { drop: "drops", duplicate: "dups", crash: "crashes" };

const player = {
  // A quick second click may be on a move that the first has taken.
  take: (move) => act(() => movesOf(position).some((each) => each.words === move.words) && take(move)),
  goTo: (at) => act(() => goTo(at)),
  delay: (id) => act(() => moveTo({
    delayed: state.delayed.includes(id) ? state.delayed.filter((other) => other !== id) : [...state.delayed, id],
  })),
  // force allows one more fault of a kind, and lets it strike a node or the message with an ID.
  force: (kind, subject) => act(async () => {
    const flag = budgets[kind];
    const settings = withValue(state.settings, flag, Number(valueOf(state.settings, flag)) + 1);
    const { messages, nodes } = await askBoard({ do: "position", ...runOf({ ...state, settings }) });
    const struck = [...(messages ?? []), ...nodes].find((each) => (each.id ?? each.node) === subject);
    const move = struck?.moves?.find((each) => each.kind === kind);
    if (!move) throw new Error(`The settings do not allow this ${kind}.`);
    await take(move, settings);
  }),
};

function stepBy(count) {
  setRunning(false);
  return act(() => goTo(Math.min(Math.max(state.at + count, 0), state.steps.length)));
}

let runTimer;

function setRunning(on) {
  running = on;
  clearTimeout(runTimer);
  showRunButton();
  if (on) act(runOneStep);
}

function showRunButton() {
  byId("run").textContent = running ? "■ Pause" : "▶ Let it run";
  byId("run").disabled = !running && !(position && nextDuty(state, position));
}

async function runOneStep() {
  const duty = running && nextDuty(state, position);
  if (!duty) return setRunning(false);
  await take(duty);
  if (position.findings?.some((finding) => finding.step === state.at) || !nextDuty(state, position)) {
    setRunning(false);
  } else if (running) {
    runTimer = setTimeout(() => act(runOneStep), pace);
  }
}

async function check() {
  if (checking) return checker.stop();
  const { settings, puzzle } = state;
  const flags = flagsOf(settings);
  checking = true;
  byId("check").textContent = "Stop";
  byId("progress").textContent = "Searching, for a minute at most.";
  showReport(null);
  try {
    const report = await checker.ask({ do: "check", flags });
    showReport(report, flags, catalog.puzzles?.[puzzle], ({ steps, cycle, property }) => act(async () => {
      setRunning(false);
      await moveTo({ ...noSteps, steps, cycle, property, at: steps.length });
      byId("board").scrollIntoView({ block: "start" });
    }));
    byId("checker").scrollIntoView({ block: "nearest" });
  } catch (error) {
    if (!(error instanceof Stopped)) notify(error.message, true);
  }
  checker.stop(); // WebAssembly gives no memory back
  checking = false;
  byId("check").textContent = "Check every ordering";
  byId("progress").textContent = "";
}

async function openFile(file) {
  if (file.size > largestFile) throw new Error(`${file.name} is larger than the playground's limit of 16 MiB.`);
  let binary = "";
  for (const byte of new Uint8Array(await file.arrayBuffer())) binary += String.fromCharCode(byte);
  const opened = await askBoard({ do: "open", file: btoa(binary) }).catch((error) => {
    throw new Error(`${file.name}: ${error.message}`);
  });
  const { steps, cycle, property, saved = "" } = opened;
  const settings = saved ? state.settings : settingsOf(opened.flags);
  setRunning(false);
  await moveTo({ ...noSteps, settings, steps, cycle, property, saved, at: steps.length, puzzle: null });
  if (saved) notify(`${file.name} is shown as it was saved, and cannot be played on: ${opened.obstacle}`);
}

async function save(format) {
  const text = await askBoard({ do: "export", format, ...runOf(state) });
  const href = URL.createObjectURL(new Blob([text]));
  const name = state.saved ? "trace" : valueOf(state.settings, "proto");
  element("a", { href, download: `${name}.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), patience);
}

async function share() {
  // A page that is served without TLS has no clipboard.
  const copied = await navigator.clipboard?.writeText(location.href).then(() => true, () => false);
  notify(copied ? "The link to this very position is copied." : "Copy this page's address: it is the link.");
}

async function followLink() {
  const linked = fromLink(location.hash);
  const first = catalog.protocols.find((p) => p.name === "ricart-agrawala") ?? catalog.protocols[0];
  const start = [["proto", first.name]];
  const puzzle = catalog.puzzles?.[linked.puzzle];
  if (puzzle) linked.settings = settingsOf(puzzle.flags);
  else linked.puzzle = null;
  if (!valueOf(linked.settings, "proto")) linked.settings.unshift(...start);
  setRunning(false);
  try {
    await moveTo(linked);
  } catch (error) {
    await moveTo({ ...noSteps, settings: start, puzzle: null });
    throw new Error(`The link cannot be followed: ${error.message}`);
  }
}

function listen() {
  byId("setup").onsubmit = (event) => event.preventDefault();
  byId("check").onclick = () => act(() => {
    if (refusal) throw refusal;
    check(); // other actions do not wait for it
  });
  byId("restart").onclick = () => stepBy(-Infinity);
  byId("undo").onclick = () => stepBy(-1);
  byId("redo").onclick = () => stepBy(1);
  byId("run").onclick = () => setRunning(!running);
  byId("share").onclick = share;
  byId("open").onclick = () => byId("file").click();
  byId("file").onchange = ({ target }) => {
    const [file] = target.files;
    target.value = ""; // so that the same file can be opened again
    if (file) act(() => openFile(file));
  };
  byId("export").onchange = ({ target }) => {
    const format = target.value;
    target.value = "";
    act(() => save(format));
  };
  onhashchange = () => act(followLink);
  ondragover = (event) => event.preventDefault();
  ondrop = (event) => {
    const [file] = event.dataTransfer.files;
    if (!file) return;
    event.preventDefault();
    act(() => openFile(file));
  };
  onkeydown = (event) => {
    const count = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (!count || event.altKey || event.metaKey || event.ctrlKey || event.target.matches("input, select")) return;
    event.preventDefault();
    stepBy(count);
  };
}

notify("Loading the checker…");
act(async () => {
  catalog = await board.ask({ do: "catalog" });
  byId("version").textContent = "dmxcheck " + catalog.version;
  document.querySelector("main").hidden = false;
  listen();
  await followLink();
});
