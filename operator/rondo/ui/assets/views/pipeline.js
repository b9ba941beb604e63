import { actionBar, chooser, chosenBar } from "../actions.js";
import { h } from "../dom.js";
import { button, crumbs, heading, notHealthy, ticking } from "../parts.js";
import { address, changed, instanceAddress, jobAddress, parameter } from "../route.js";
import { icon, stateName } from "../states.js";
import { clock, day, moment, rfc3339, zoneFor } from "../time.js";

export const title = (pipeline) => pipeline.name;

export function render(pipeline) {
  const { namespace, name, tasks, runs, schedule, next } = pipeline;
  const zone = zoneFor(pipeline.zone);
  const words = (run) => `${moment(run.time, zone)}${run.manual ? " (manual)" : ""}`;
  const head = (run) =>
    h(
      "th",
      { scope: "col", title: run.name && `run/${run.name}` },
      h("div", null, day(run.time, zone)),
      h("div", null, clock(run.time, zone)),
      run.manual ? h("div", null, "manual") : run.trigger === "backfill" && h("div", null, "backfill"),
      chooser(run, words(run)),
    );
  function cell(task, run, found) {
    if (!found) return h("td");
    const label = `${task.task}, ${words(run)}: ${stateName(found.state)}`;
    const href = run.manual && !found.manual ? jobAddress(task) : instanceAddress(task, run.time, found.manual);
    return h("td", null, h("a", { href, title: label, "aria-label": label }, icon(found.state)));
  }
  function whole(run) {
    const label = `The run of ${words(run)}: ${stateName(run.state)}`;
    return h("td", null, h("span", { role: "img", title: label, "aria-label": label }, icon(run.state)));
  }
  const row = (task) =>
    h(
      "tr",
      null,
      h("th", { scope: "row" }, h("a", { class: "name", href: jobAddress(task) }, task.task)),
      runs.map((run) => cell(task, run, run.cells[task.name])),
    );
  const pages = [
    parameter("before") && button("Latest", changed({ before: "" })),
    pipeline.earlier && button("Earlier", changed({ before: rfc3339(pipeline.earlier) })),
  ];
  return [
    crumbs(["Overview", "/"], [namespace, address("/", { namespace })]),
    heading(
      [name, pipeline.suspend && h("span", { class: "light" }, " suspended")],
      [
        "Pipeline · ",
        schedule ? h("code", null, schedule) : "on request",
        ` · times in ${zone}`,
        next && [" · next ", ticking(next)],
      ],
      button("Graph", address("/graph", { namespace, q: `${name}-`, tasks: "shown" })),
    ),
    h("div", null, notHealthy(pipeline, zone)),
    actionBar(pipeline, ["run-now", schedule && "backfill", pipeline.suspend ? "resume" : "suspend"]),
    h(
      "section",
      { class: "card" },
      h(
        "div",
        { class: "card-head" },
        h("h2", null, runs.length ? "Tasks and runs" : "Tasks, with no run yet"),
        h("div", { class: "tools" }, pages),
      ),
      h("div", null, chosenBar(pipeline, runs)),
      h(
        "div",
        { class: "viewport" },
        h(
          "table",
          { class: "runs" },
          h("thead", null, h("tr", null, h("th", { scope: "col" }, "Task"), runs.map(head))),
          h("tbody", null, tasks.map(row)),
          runs.length > 0 && h("tfoot", null, h("tr", null, h("th", { scope: "row" }, "Whole run"), runs.map(whole))),
        ),
      ),
    ),
  ];
}
