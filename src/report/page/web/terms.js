// What the page's words mean.
import { append, section } from "dom";
import { reasons } from "why";

/** @type {Record<string, string[][]>} */
const glossary = {
  Figures: [
    ["instructions, calls", "Exact counts of what ran."],
    ["miss", "A misprediction: the modelled core guessed a branch's way or target wrongly."],
    ["cycles, time", "What a model of an out-of-order core takes to run the recorded instructions. It is not a measurement."],
    ["own, total", "A function's cost without and with all that it calls."],
    ["≈", "An estimate from windows of a long run. ± is half of its 95% interval. --exact simulates everything."],
    ["phase", "A stretch of the run that keeps to the same code; or one in which a branch keeps its bias."],
  ],
  "Why the time goes": [...Object.values(reasons), ["a frame's colour", "Its longest wait, if that is a quarter of its time, and otherwise work."]],
  "What governs a branch": [
    ["random", "Nothing that was looked for predicts it."],
    ["loop-exit", "It leaves a loop, and is missed when the number of turns varies."],
    ["periodic", "Its own last outcomes predict it."],
    ["correlated", "One or two branches shortly before it, its leaders, predict it."],
    ["by-caller", "The call that it runs under decides it."],
    ["phased", "Its bias changes over time."],
    ["biased", "It nearly always goes one way."],
    ["indirect", "It jumps, calls or returns to an address that varies."],
    ["needless-select", "A conditional move whose condition is predictable, so that a branch would be faster."],
    ["cold", "It ran too seldom to say."],
  ],
};

/** @param {HTMLElement} main */
export function drawTerms(main) {
  for (const [title, terms] of Object.entries(glossary)) {
    const list = append(section(main, title), "dl", "", "terms");
    for (const [term, meaning] of terms) {
      append(list, "dt", term);
      append(list, "dd", meaning);
    }
  }
}
