// The verdicts of a check.
import { button, element, fill } from "./dom.js";

const shellWord = (word) => (/^[\w=,.%/-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

const verdictsOfAGoal = { holds: "impossible", violated: "possible" };

// showReport calls open with a counterexample. The puzzle, if there is one, has words for the answer.
export function showReport(report, flags, puzzle, open) {
  if (!report) return fill("report");
  const verdicts = report.results.map((r) => r.verdict);
  const answer = verdicts.includes("violated") ? puzzle?.ifPossible
    : verdicts.every((verdict) => verdict === "holds") && puzzle?.ifImpossible;
  fill("report",
    answer && element("p", { className: "answer" }, answer),
    report.results.map((r) => element("div", { className: "result " + r.verdict },
      element("h3", {}, r.property,
        element("span", { className: "badge" }, (r.isGoal && verdictsOfAGoal[r.verdict]) || r.verdict)),
      !r.isGoal && element("p", {}, r.says),
      element("p", { className: "help", title: r.evidence },
        r.verdict === "holds" ? `proved for ${r.rounds}` : [r.rounds && `${r.rounds}: `, r.evidence]),
      r.counterexample && button(`Show the ${r.isGoal ? "run" : "counterexample"}`, () => open(r.counterexample)))),
    (report.warnings ?? []).map((warning) => element("p", { className: "help" }, "Note: ", warning)),
    element("p", { className: "help" }, report.assumptions),
    report.untried && element("p", { className: "help" }, `Not tried: ${report.untried.join("; ")}.`),
    element("details", {}, element("summary", {}, "On the command line"),
      element("pre", {}, `$ dmxcheck ${flags.map(shellWord).join(" ")}\n${report.text}`)));
}
