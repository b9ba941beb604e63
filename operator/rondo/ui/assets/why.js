// The answer of `rondo why`, as a tree.

import { h, plural } from "./dom.js";
import { card, command } from "./parts.js";
import { instanceAddress, jobAddress, keyOf } from "./route.js";
import { badge } from "./states.js";
import { localised, span } from "./time.js";

/** `subject` is the job or the instance that was asked about. */
export function explanation(subject, zone) {
  const { why, moreSteps, commands } = subject;
  const lists = [h("ul", { class: "why" })];
  for (const step of why) {
    lists.length = step.depth + 1;
    const causes = h("ul");
    lists[step.depth].append(h("li", null, describe(step, subject, zone), causes));
    lists.push(causes);
  }
  return [
    card(
      "Why",
      lists[0],
      moreSteps > 0 && h("p", { class: "muted more" }, `rondo why shows ${plural(moreSteps, "more step")}.`),
    ),
    commands.length > 0 && card("What you can do", commands.map(command)),
  ];
}

function describe(step, subject, zone) {
  const name = step.namespace === subject.namespace ? step.name : keyOf(step);
  const href =
    step.first && !step.kind
      ? instanceAddress(step, step.first, (step.depth === 0 && subject.manual) || step.manual)
      : jobAddress(step);
  return [
    h(
      "div",
      { class: "line" },
      badge(step.state),
      h(
        "a",
        { class: "name", href },
        name,
        step.first && h("span", { class: "light" }, ` ${span(step.first, step.last, zone)}`),
      ),
      step.count > 1 && h("span", { class: "muted" }, `(${plural(step.count, "instance")})`),
      step.isRoot && step.depth > 0 && h("span", { class: "tag" }, "root cause"),
      step.isRepeated && h("span", { class: "muted" }, "(explained above)"),
    ),
    step.message && h("p", null, localised(step.message, zone, subject.namespace)),
    step.rule && h("p", { class: "muted" }, step.rule),
  ];
}
