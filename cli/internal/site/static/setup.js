// The form that chooses a protocol and its settings.
import { byId, element } from "./dom.js";

export const valueOf = (settings, name) => settings.findLast(([key]) => key === name)?.[1] ?? "";

// withValue returns settings in which a flag has this value, or if that is empty, is not given.
export function withValue(settings, name, value) {
  const others = settings.filter(([key]) => key !== name);
  return value === "" ? others : [...others, [name, String(value)]];
}

function select(name, value, choices, onchange) {
  const known = choices.some(([choice]) => choice === value);
  const options = (known ? choices : [...choices, [value, value]]).map(([choice, label]) =>
    element("option", { value: choice, selected: choice === value }, label));
  return element("select", { name, onchange: ({ target }) => onchange(target.value) }, options);
}

const input = (name, value, properties, onchange) =>
  element("input", { name, value, ...properties, onchange: ({ target }) => onchange(target.value.trim()) });

const labelled = (label, control, title = "") => element("label", { title }, element("span", {}, label), control);

const row = (...controls) => element("div", { className: "row" }, controls.flat());

// unfolded has the groups that are open, which a new form must not close.
const unfolded = new Set();

function group(summary, inUse, ...controls) {
  const ontoggle = ({ target }) => (target.open ? unfolded.add(summary) : unfolded.delete(summary));
  const count = element("span", { className: "count" }, inUse > 0 && `${inUse} set`);
  const heading = element("summary", {}, summary, count);
  return element("details", { open: unfolded.has(summary), ontoggle }, heading, ...controls);
}

// settings are those that the form shows. Its controls outlive them, and so must not keep them.
let settings;

// showSetup calls change with new settings, and choosePuzzle with an index or null.
export function showSetup(catalog, { settings: shown, puzzle }, change, choosePuzzle) {
  settings = shown;
  const get = (name) => valueOf(settings, name);
  const set = (name) => (value) => change(withValue(settings, name, value));
  const questions = ["props", "find", "then", "whenever", "eventually"];
  const ask = (name) => (value) => change(withValue(settings.filter(([key]) => !questions.includes(key)), name, value));
  const inUse = (names) => names.filter(get).length;
  const text = (name, placeholder) => input(name, get(name), { placeholder }, set(name));
  const protocol = catalog.protocols.find((p) => p.name === get("proto")) ?? catalog.protocols[0];
  const faults = protocol.faults.map((fault) => fault.name);
  const timing = ["delay", "drift", "pause"];
  const offered = ["proto", "opt", "n", "rounds", "net", "requesters", "props", "find", ...timing, ...faults];
  const others = settings.filter(([name]) => !offered.includes(name));

  const form = element("form", {},
    catalog.puzzles && labelled("Quiz", select("puzzle", String(puzzle ?? ""),
      [["", "none: free play"], ...catalog.puzzles.map((p, i) => [String(i), `${p.quiz} ${p.reading}`])],
      (value) => choosePuzzle(value === "" ? null : Number(value)))),
    labelled("Protocol", select("proto", protocol.name, catalog.protocols.map((p) => [p.name, p.name]),
      (name) => change(withValue([["proto", name]], "n", get("n"))))),
    element("p", { className: "help" }, protocol.idea),
    row(
      labelled("Nodes", input("n", get("n") || "3", { type: "number", min: 1, max: 100 }, set("n"))),
      labelled("Rounds", text("rounds", "any"), "How often each node may request: 2, or 2,1, or inf"),
      labelled("Requesters", text("requesters", "all"), "Such as 1,2")),
    labelled("Network", select("net", get("net") === protocol.network ? "" : get("net"),
      ["fifo", "unordered", "causal"].map((net) =>
        (net === protocol.network ? ["", `${net} (as it needs)`] : [net, net])),
      set("net"))),
    protocol.options && options(protocol, change),
    group("Faults", inUse(faults), row(protocol.faults.map(({ name, help }) =>
      labelled(name, input(name, get(name) || "0", { type: "number", min: 0, max: 15 },
        (value) => set(name)(value === "0" ? "" : value)), help)))),
    protocol.timed && group("Timing", inUse(timing), row(
      labelled("delay", text("delay", "inf"), "The longest that a message takes, such as 2s"),
      labelled("drift", text("drift", "0"), "How fast or slow a timer may run, such as 1%"),
      labelled("pause", text("pause", "0"), "How late a timer may be, such as 4s"))),
    group("Question", inUse(["props", "find"]),
      labelled("Property", select("props", get("props"),
        [["", "all the usual ones"], ...(protocol.properties ?? []).map((p) => [p.name, p.name])],
        ask("props"))),
      labelled("Or: can this ever be true?", input("find", get("find"), { placeholder: "len(P1.inbox) > 2" },
        ask("find")))),
    others.length > 0 &&
      element("p", { className: "help" }, "Also ", others.map(([name, value]) => `-${name}=${value} `)),
  );
  update(byId("setup"), form, JSON.stringify([protocol.name, others]));
}

// update keeps the controls if it can, since the user may be about to type in one or open it.
function update(form, fresh, layout) {
  if (form.dataset.layout !== layout) {
    const focused = form.contains(document.activeElement) && document.activeElement.name;
    form.dataset.layout = layout;
    form.replaceChildren(...fresh.children);
    if (focused) form.elements[focused]?.focus();
    return;
  }
  for (const control of fresh.elements) {
    const old = form.elements[control.name];
    if (old.value === control.value) continue;
    const value = control.value;
    if (old.options) old.replaceChildren(...control.options);
    if (old.options || old !== document.activeElement) old.value = value;
  }
  const counts = form.querySelectorAll(".count");
  fresh.querySelectorAll(".count").forEach((count, i) => counts[i].replaceWith(count));
}

function options(protocol, change) {
  const given = (name) => ([key, value]) => key === "opt" && value.startsWith(name + "=");
  const controls = protocol.options.map((option) => {
    const preset = option.default || option.choices?.[0] || "";
    const value = settings.findLast(given(option.name))?.[1].slice(option.name.length + 1);
    const set = (next) => {
      const rest = settings.filter((setting) => !given(option.name)(setting));
      change(next === "" || next === preset ? rest : [...rest, ["opt", `${option.name}=${next}`]]);
    };
    const name = "opt-" + option.name;
    const control = option.choices
      ? select(name, value ?? preset, option.choices.map((choice) => [choice, choice]), set)
      : input(name, value ?? "", { placeholder: preset || "default" }, set);
    return [labelled(option.name, control), element("p", { className: "help" }, option.help)];
  });
  return group("Variants", settings.filter(([key]) => key === "opt").length, ...controls);
}
