// The address holds the whole position. Its settings are the flags of the command line:
// #proto=lamport&n=3&opt=release%3Dhead&step=P1+requests&step=...

const own = ["step", "at", "cycle", "property", "delayed", "puzzle"];

// Settings are pairs of a flag's name and its value.
export const flagsOf = (settings) => settings.map(([name, value]) => `-${name}=${value}`);

export function settingsOf(flags) {
  const settings = [];
  for (let i = 0; i < flags.length; i++) {
    const [, name, value] = flags[i].match(/^-*([^=]*)(?:=(.*))?$/s);
    const isSwitch = i + 1 === flags.length || flags[i + 1].startsWith("-");
    settings.push([name, value ?? (isSwitch ? "true" : flags[++i])]);
  }
  return settings;
}

export function toLink({ settings, steps, at, cycle, property, delayed, puzzle }) {
  const link = new URLSearchParams(settings);
  if (puzzle !== null) link.set("puzzle", puzzle + 1);
  if (property) link.set("property", property);
  if (cycle) link.set("cycle", cycle);
  if (at < steps.length) link.set("at", at);
  for (const id of delayed) link.append("delayed", id);
  for (const step of steps) link.append("step", step);
  return "#" + link;
}

export function fromLink(hash) {
  const link = new URLSearchParams(hash.slice(1));
  const number = (name) => Math.max(parseInt(link.get(name)) || 0, 0);
  const steps = link.getAll("step");
  return {
    settings: [...link].filter(([name]) => !own.includes(name)),
    steps,
    at: link.has("at") ? Math.min(number("at"), steps.length) : steps.length,
    cycle: Math.min(number("cycle"), steps.length),
    property: link.get("property") ?? "",
    delayed: link.getAll("delayed").map(Number),
    puzzle: number("puzzle") ? number("puzzle") - 1 : null,
    saved: "",
  };
}
