// The controls of an action's dialog. Each is named for the field of the order that it sets.

import { h } from "./dom.js";

const LABELS = {
  reprocess: "Run",
  reprocessConnected: "Upstream and downstream, run",
  downstream: "Then run everything downstream",
  upstream: "First run everything upstream",
  ignoreDependencies: "Do not wait for dependencies",
  defaultParameters: "Go back to the default parameters",
  force: "Approve out of turn",
};
const REPROCESS = {
  Missing: "Only what never ran or was skipped",
  Failed: "What has not succeeded",
  Stale: "Only what is stale",
  All: "Everything, successes too",
};
const ITEMS = { Failed: "Only the items that have not succeeded", All: REPROCESS.All };

/** Where a command would name a flag. */
export function hintWords({ purpose, option, value }) {
  if (option === "outputs") return `${purpose}, fill in “Output ${value}”.`;
  if (option === "manual") return "To mark it, open the manual run itself.";
  if (value === true) return `${purpose}, tick “${LABELS[option]}”.`;
  return `${purpose}, choose “${REPROCESS[value]}” under “${LABELS[option]}”.`;
}

export function usualOptions(subject, verb, instances) {
  if (verb === "backfill") return { reprocess: "Missing" };
  if (verb !== "rerun") return {};
  const hasFailedItems = subject.forEach && instances.every(({ state }) => state !== "Succeeded");
  return subject.kind === "Pipeline" || hasFailedItems ? { reprocess: "Failed" } : {};
}

export const field = (label, control, hint, kind = "") =>
  h("label", { class: `field ${kind}` }, h("span", null, label), control, hint && h("small", null, hint));

/** The values may be any text, or undefined. */
const menu = (choices, chosen, set) =>
  h(
    "select",
    { onchange: ({ target }) => set(choices[target.selectedIndex][0]) },
    choices.map(([value, text]) => h("option", { selected: value === chosen && "" }, text)),
  );

const box = (label, isTicked, set) =>
  h(
    "label",
    { class: "line" },
    h("input", { type: "checkbox", checked: isTicked && "", onchange: ({ target }) => set(target.checked) }),
    label,
  );

/** Several tasks may declare one name. A value goes to them all, so it must be one that all allow. */
function merged(declared) {
  const limits = declared.map(({ allowed }) => allowed).filter((each) => each?.length);
  return {
    defaults: [...new Set(declared.map((each) => each.default))],
    allowed: limits[0]?.filter((value) => limits.every((each) => each.includes(value))),
    description: declared.find((each) => each.description)?.description,
  };
}

/** `hinted` names the options that an answer has pointed to. Some are shown only then. */
export function controls({ order, subject, hinted }, onChange) {
  const { verb, instances } = order;
  const setter = (values, name) => (value) => {
    if (value === undefined) delete values[name];
    else values[name] = value;
    onChange();
  };
  const text = (values, name, placeholder, unset = "") =>
    h("input", {
      value: Object.hasOwn(values, name) ? values[name] : unset,
      placeholder,
      oninput: ({ target: { value } }) => setter(values, name)(value === unset ? undefined : value),
    });
  const tick = (name) => box(LABELS[name], order[name], setter(order, name));
  const choice = (name, words = REPROCESS) =>
    field(LABELS[name], menu(Object.entries(words), order[name], setter(order, name)), null, "wide");

  const isRepair = ["rerun", "backfill"].includes(verb);
  function parameter(name) {
    const { defaults, allowed, description } = merged(parameters.filter((each) => each.name === name));
    const usual = defaults.length > 1 ? `each task’s own (${defaults.join(", ")})` : defaults[0];
    const keeps = isRepair && !order.defaultParameters;
    const placeholder = keeps ? `As in the failed run, or else ${usual}` : `Default: ${usual}`;
    // Unless it is what every task would get anyway, a default is a choice like any other.
    const unset = isRepair || defaults.length > 1 ? undefined : usual;
    if (!allowed && unset !== undefined) return field(name, text(order.parameters, name, false, unset), description);
    if (!allowed) {
      // An empty box already means that no value is given.
      const isEmpty = order.parameters[name] === "";
      const empty = box("Pass an empty value", isEmpty, (on) => setter(order.parameters, name)(on ? "" : undefined));
      return h("div", null, field(name, text(order.parameters, name, !isEmpty && placeholder), description), empty);
    }
    const choices = allowed.map((each) => [each === unset ? undefined : each, each]);
    if (unset === undefined) choices.unshift([undefined, placeholder]);
    return field(name, menu(choices, order.parameters[name], setter(order.parameters, name)), description);
  }

  const parameters = isRepair || verb === "run-now" ? (subject.parameters ?? []) : [];
  const isOfOneJob = verb === "rerun" && subject.kind !== "Pipeline";
  // A manual run waits for no other job, and no other job reads it.
  const isPlanned = verb === "backfill" || instances.some(({ run }) => !run);
  const outputs = verb === "mark-succeeded" && instances.length === 1 ? (subject.outputNames ?? []) : [];
  // Each keeps its place, so that a control which appears does not take the focus from a later one.
  const places = [
    verb === "backfill" && [
      field("From", text(order, "from", "2026-03-01 06:30"), `A date or a time in ${subject.zone}.`),
      field("To", text(order, "to", "2026-03-02"), "The range does not include this time."),
    ],
    order.reprocess && !isOfOneJob && choice("reprocess"),
    isOfOneJob && subject.forEach && order.reprocess in ITEMS && choice("reprocess", ITEMS),
    isRepair && (isPlanned || isOfOneJob) && [tick("downstream"), tick("upstream")],
    isRepair && isPlanned && tick("ignoreDependencies"),
    isRepair &&
      (parameters.length > 0 || hinted.has("defaultParameters")) &&
      h("div", { class: "wide" }, tick("defaultParameters")),
    isPlanned && (order.upstream || order.downstream) && choice("reprocessConnected"),
    hinted.has("force") && h("div", { class: "wide" }, tick("force")),
    [...new Set(parameters.map(({ name }) => name))].map(parameter),
    outputs.map((name) => field(`Output ${name}`, text(order.outputs, name), "The value that later tasks read.")),
  ];
  return places.map((content) => h("div", null, content));
}
