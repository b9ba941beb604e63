import { actionBar, verbsFor } from "../actions.js";
import { h } from "../dom.js";
import { button, card, connections, crumbs, facts, heading, logs, when } from "../parts.js";
import { deeds, tries } from "../record.js";
import { address, instanceAddress, jobAddress, keyOf, logsAddress, timelineAddress } from "../route.js";
import { badge, stateName } from "../states.js";
import { HOUR, moment, rfc3339, took, zoneFor } from "../time.js";
import { explanation } from "../why.js";

const OUTLOOKS = {
  Runs: "it runs",
  Skipped: "it is skipped",
  Cancelled: "it is cancelled",
  Held: "it waits until someone steps in",
};

export const title = (instance) => `${instance.name} ${rfc3339(instance.time)}`;
export const logsSource = logsAddress;

export function render(instance, context) {
  const zone = zoneFor(instance.zone);
  const { time, namespace, backfill } = instance;
  const step = (text, to) => to && button(text, instanceAddress(instance, to));
  return [
    crumbs(["Overview", "/"], [namespace, address("/", { namespace })], [instance.name, jobAddress(instance)]),
    heading(
      [instance.name, " ", h("span", { class: "light" }, moment(time, zone)), " ", badge(instance.state)],
      `${instance.manual ? "A manual run" : "An instance"} · times in ${zone}`,
      step("‹ Previous", instance.previous),
      step("Next ›", instance.next),
      button(
        "Show on the timeline",
        instance.manual
          ? address("/timeline", { focus: keyOf(instance), from: rfc3339(time - HOUR), to: rfc3339(time + HOUR) })
          : timelineAddress(instance, time),
      ),
    ),
    actionBar(instance, verbsFor([instance], instance.external), [instance]),
    h(
      "div",
      { class: "columns" },
      h(
        "div",
        null,
        context.isPlan ? outlook(instance, zone) : explanation(instance, zone),
        tries(instance, zone),
        instance.hasLogs && card("Logs", logs(context.logs)),
      ),
      h(
        "div",
        null,
        card(
          "Times",
          facts(
            ["Planned", when(time, zone)],
            ["In UTC", h("code", null, rfc3339(time))],
            ["Started", when(instance.startedAt, zone)],
            ["Finished", when(instance.finishedAt, zone)],
            ["Took", took(instance.startedAt, instance.finishedAt)],
            [
              "Trigger",
              backfill
                ? h("a", { href: address("/backfills", { namespace, q: backfill }) }, `Backfill ${backfill}`)
                : instance.trigger,
            ],
            ["Run", instance.run && h("code", null, `run/${instance.run}`)],
            ["Job", instance.jobName && h("code", null, instance.jobName)],
          ),
        ),
        deeds(instance, zone),
        card("Waits for", connections(instance.upstream, namespace, zone, "It waits only for its planned time.")),
        card("Waited for by", connections(instance.downstream, namespace, zone, "No instance waits for it.")),
      ),
    ),
  ];
}

function outlook({ outlook: found }, zone) {
  if (!found)
    return card("Outlook", h("p", null, "This time lies outside the job’s lifetime, so only a Backfill runs it."));
  return card(
    "Outlook",
    h("p", { class: "lead" }, `If every run succeeds and takes no time, ${OUTLOOKS[found.verdict]}.`),
    facts(
      ["Earliest start", when(found.earliestStart, zone)],
      ["Reason", found.reason && stateName(found.reason)],
      ["Because of", found.cause],
    ),
  );
}
