import { distinctNames, h, plural, shorten, svg } from "../dom.js";
import { filters, heading, noJobs, pager } from "../parts.js";
import { changed, go, jobAddress, keyOf, parameter } from "../route.js";
import { jobState, shape, stateClass, stateName } from "../states.js";
import { localised, zoneFor } from "../time.js";

const SINGLE = { x: 2, y: 30, width: 176, height: 56 };
const LINE_HEIGHT = 14;
// A drawing shrinks to fit, but only for as long as it can be read.
const SMALLEST_SCALE = 0.75;

const ZOOM_STEP = 1.4;
const [LEAST_ZOOM, MOST_ZOOM] = [0.05, 2];

let scrolledTo = "";

export const title = () => "Graph";

export function render(data) {
  const everyone = [...data.pipelines.flatMap(({ nodes }) => nodes), ...data.singles];
  const showsNamespaces = new Set(everyone.map((job) => job.namespace)).size > 1;
  const nameOf = distinctNames(
    everyone.map((job) => job.name),
    19,
  );
  for (const job of everyone) {
    job.label = nameOf(job.name);
    job.detail = job.tasks
      ? plural(job.tasks, "task")
      : showsNamespaces
        ? job.namespace
        : job.period && stateName(job.period);
  }
  if (scrolledTo !== parameter("q")) {
    scrolledTo = parameter("q");
    requestAnimationFrame(() =>
      document.querySelector(".node.match")?.scrollIntoView({ block: "center", inline: "center" }),
    );
  }
  const folding =
    data.hasPipelines &&
    h(
      "button",
      { onclick: () => go(changed({ tasks: parameter("tasks") ? "" : "shown" })) },
      parameter("tasks") ? "Fold Pipelines" : "Show tasks",
    );
  return [
    heading(
      "Graph",
      "An arrow leads from a job to one that waits for it, and its label says which instances that job waits for.",
      filters(data),
      folding,
    ),
    data.pipelines.map(pipeline),
    data.singles.length > 0 &&
      h(
        "section",
        { class: "card" },
        h("h2", null, "Without dependencies"),
        h("div", { class: "singles" }, data.singles.map(single)),
      ),
    !data.pipelines.length && !data.singles.length && noJobs("ScheduledJobs"),
    pager(data),
  ];
}

const single = (job) =>
  svg("svg", { class: "graph", width: SINGLE.width + 4, height: SINGLE.height + 4 }, box({ ...job, ...SINGLE }));

function pipeline({ nodes, edges, width, height, leftOut, centre }) {
  const across = Math.min((document.getElementById("view").clientWidth - 76) / width, 1);
  const whole = Math.min(across, (0.78 * innerHeight - 20) / height);
  const bounded = (zoom) => Math.min(Math.max(zoom, LEAST_ZOOM), MOST_ZOOM);
  const scale =
    parameter("zoom") === "fit" ? whole : bounded(Number(parameter("zoom")) || Math.max(across, SMALLEST_SCALE));
  const zoomer = (text, label, zoom) =>
    h("button", { "aria-label": label, title: label, onclick: () => go(changed({ zoom }), { replace: true }) }, text);
  const by = (factor) => bounded(scale * factor).toFixed(2);
  return h(
    "div",
    { class: "card flush" },
    h(
      "div",
      { class: "toolbar" },
      h(
        "div",
        { class: "segments" },
        zoomer("−", "Zoom out", by(1 / ZOOM_STEP)),
        zoomer("Fit", "Fit", "fit"),
        zoomer("+", "Zoom in", by(ZOOM_STEP)),
      ),
      leftOut > 0 &&
        h(
          "p",
          { class: "muted" },
          `These are the ${nodes.length} jobs nearest to ${centre}. For the ${plural(leftOut, "other")}, search for one.`,
        ),
    ),
    h(
      "div",
      { class: "viewport" },
      svg(
        "svg",
        {
          class: "graph",
          width: Math.floor(width * scale),
          height: Math.ceil(height * scale),
          viewBox: `0 0 ${width} ${height}`,
        },
        edges.map(arrow),
        nodes.map(box),
      ),
    ),
  );
}

function box(job) {
  const { x, width, height, absent } = job;
  const top = job.y - height / 2;
  const state = jobState(job);
  return svg(
    absent ? "g" : "a",
    {
      class: `node ${absent ? "absent" : job.group} ${stateClass(job.shape)}${job.isMatch ? " match" : ""}`,
      href: !absent && jobAddress(job),
      role: absent && "img",
      "aria-label": `${keyOf(job)}: ${absent ?? state}`,
    },
    svg(
      "title",
      null,
      [keyOf(job), job.schedule, localised(job.message, zoneFor(job.zone), job.namespace)].filter(Boolean).join("\n"),
    ),
    job.tasks && svg("rect", { class: "stack", x: x + 5, y: top + 5, width, height, rx: 9 }),
    svg("rect", { x, y: top, width, height, rx: 9 }),
    shape(job.shape, x + 20, top + 20, 15),
    svg("text", { class: "title", x: x + 34, y: top + 25 }, job.label),
    svg(
      "text",
      { class: "note", x: x + 13, y: top + 44 },
      shorten(absent ?? [state, job.detail].filter(Boolean).join(" · "), 27),
    ),
  );
}

/** `route` is the upstream's box, those that the line passes straight through, the rule's, and the dependent's. */
function arrow({ route, lines, labelWidth, rule, upstream, downstream, problem }) {
  // An arrow that runs from right to left is drawn as the mirror image of one that does not.
  const isBackward = route[0].x > route.at(-1).x;
  const label = route.at(-2);
  if (isBackward) route = route.map((each) => ({ ...each, x: -each.x - each.width }));
  const target = route.at(-1);
  // Arrows that end at one job keep their order from top to bottom.
  const endY = target.y + 18 * Math.tanh((label.y - target.y) / 70);
  let [x, y] = [route[0].x + route[0].width, route[0].y];
  let d = `M${x} ${y}`;
  for (const next of [...route.slice(1, -1), { x: target.x - 7, y: endY, width: 0 }]) {
    const [pull, lift] = next.x > x ? [(next.x - x) / 2, 0] : [90, 60];
    d += `C${x + pull} ${y - lift} ${next.x - pull} ${next.y - lift} ${next.x} ${next.y}H${next.x + next.width}`;
    [x, y] = [next.x + next.width, next.y];
  }
  const description = `${downstream} waits for ${upstream}. ${rule}${problem ? ` (${problem})` : ""}`;
  const top = label.y - label.height / 2;
  return svg(
    "g",
    { class: problem ? "edge broken" : "edge", role: "img", "aria-label": description },
    svg("title", null, description),
    svg(
      "g",
      { transform: isBackward && "scale(-1 1)" },
      svg("path", { d }),
      svg("path", { class: "head", d: `M${target.x - 1} ${endY}l-7-3.5v7Z` }),
    ),
    svg("rect", {
      x: label.x + (label.width - labelWidth) / 2,
      y: top,
      width: labelWidth,
      height: label.height,
      rx: 7,
    }),
    lines.map((text, index) =>
      svg(
        "text",
        { class: index > 0 && "note", x: label.x + label.width / 2, y: top + 15 + index * LINE_HEIGHT },
        text,
      ),
    ),
  );
}
