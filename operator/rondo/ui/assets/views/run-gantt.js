// What each task of a run did when.

import { h, nearRows } from "../dom.js";
import { icon, stateClass, stateName } from "../states.js";
import { clock, DAY, duration, moment } from "../time.js";

const TICKS = [0, 1 / 3, 2 / 3, 1];
const SHORTEST_BREAK = 120;
const LONGEST_CHAIN = 12;
const LEGEND = ["Waiting", "Queued", "Running", "Succeeded", "Failed"];

/** A night's wait for a repair or an approval would squeeze all the work out of sight, so long pauses are shortened. */
function scaleOf({ tasks, axis }) {
  const tries = tasks.flatMap((task) => task.spans.filter(([, , , number]) => number)).sort((a, b) => a[1] - b[1]);
  const pauses = [];
  let reached = axis.from;
  for (const [, start, end] of [...tries, [null, axis.to, axis.to]]) {
    if (start > reached) pauses.push([reached, start]);
    reached = Math.max(reached, end);
  }
  const sum = (spans) => spans.reduce((total, [start, end]) => total + end - start, 0);
  const work = axis.to - axis.from - sum(pauses);
  const breaks = pauses.filter(([start, end]) => work > 0 && end - start > Math.max(work, SHORTEST_BREAK));
  const kept = (axis.to - axis.from - sum(breaks)) / 8;
  const shrunk = (time) =>
    breaks.reduce(
      (place, [start, end]) => place - Math.min(Math.max(time - start, 0), end - start) * (1 - kept / (end - start)),
      time - axis.from,
    );
  const place = (time) => Math.min(Math.max(shrunk(time) / shrunk(axis.to), 0), 1);
  function timeAt(share) {
    const corners = [axis.from, ...breaks.flat(), axis.to];
    const index = Math.max(
      corners.findIndex((time) => place(time) >= share),
      1,
    );
    const [start, end] = corners.slice(index - 1);
    return Math.round(start + ((end - start) * (share - place(start))) / (place(end) - place(start) || 1));
  }
  return { place, timeAt, breaks };
}

export function gantt(run, links, zone) {
  const { tasks, chain, axis, selected } = run;
  const hasTimes = tasks.some((task) => task.spans.length);
  const isSuspended = tasks.some((task) => task.spans.some(([state]) => state === "Suspended"));
  const { place, timeAt, breaks } = scaleOf(run);
  const deciding = new Set(chain);
  const extent = (start, end) =>
    `left: ${(100 * place(start)).toFixed(2)}%; width: ${(100 * (place(end) - place(start))).toFixed(2)}%`;
  const words = ([state, start, end, number]) =>
    `${number ? `try ${number} ` : ""}${stateName(state).toLowerCase()}${end > start || number ? `, ${duration(end - start)}` : ""}`;
  const { isNear, box } = nearRows("gantt-rows");
  function row({ task, state, spans }, index) {
    if (!isNear(index)) return h("a", { class: "gantt-row", href: links.of(task) }, task);
    const last = spans.findLast(([, , , number]) => number);
    const bar = (span) => h("i", { class: stateClass(span[0]), style: extent(span[1], span[2]), title: words(span) });
    return h(
      "a",
      {
        class: deciding.has(task) ? "gantt-row deciding" : "gantt-row",
        href: links.of(task),
        "aria-current": task === selected.task && "true",
        "aria-label": `${task}: ${spans.map(words).join("; ") || stateName(state)}`,
      },
      h("span", { class: "label", title: task }, icon(state), h("span", null, task)),
      h("span", { class: "track" }, spans.map(bar)),
      h("span", { class: "took" }, last && duration(last[2] - last[1])),
    );
  }
  const tickWords = axis.to - axis.from > DAY ? moment : (time) => clock(time, zone, true);
  const pause = ([start, end]) =>
    h("i", { class: "break", style: extent(start, end), title: `Nothing ran for ${duration(end - start)}` });
  const names =
    chain.length > LONGEST_CHAIN ? [...chain.slice(0, 5), `${chain.length - 10} more`, ...chain.slice(-5)] : chain;
  const key = (look, text) => h("li", null, h("span", { class: "track" }, h("i", { class: look })), text);
  return h(
    "section",
    { id: "gantt", class: "card flush", onclick: links.onclick },
    h(
      "div",
      { class: "toolbar" },
      h("h2", null, "Gantt chart"),
      h(
        "ul",
        { class: "legend" },
        LEGEND.map((state) => key(stateClass(state), state)),
        isSuspended && key(stateClass("Suspended"), "Suspended"),
        breaks.length > 0 && key("break", "Shortened pause"),
      ),
    ),
    h(
      "p",
      { id: "chain", class: "muted" },
      !hasTimes && "No task has started, or the times are no longer on record.",
      chain.length > 1 && [
        run.finishedAt ? "Its length was decided by " : "So far its length is decided by ",
        h("b", null, names.join(" → ")),
      ],
    ),
    h(
      "div",
      { class: "gantt-row ticks", "aria-hidden": "true" },
      h("span"),
      h("span", { class: "track" }, hasTimes && TICKS.map((share) => h("span", null, tickWords(timeAt(share), zone)))),
    ),
    h(
      "div",
      { class: "viewport", ...box },
      h(
        "div",
        { class: "gantt-rows" },
        h("div", { class: "gantt-row breaks" }, h("span"), h("span", { class: "track" }, breaks.map(pause))),
        tasks.map(row),
      ),
    ),
  );
}
