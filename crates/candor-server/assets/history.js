// The conversations begun in this browser, and the newest runs of anyone. The browser keeps IDs, never content.

/** @import { Line } from "./types.js" */
import { address, getConversation, listRuns, reason } from "./api.js";
import { badges, byId, fill, h } from "./dom.js";
import { counted, moment, title } from "./format.js";

const KEY = "candor.conversations";
const KEPT = 15;

const remembered = () => localStorage.getItem(KEY)?.split(" ") ?? [];

/** @param {string} id */
export function remember(id) {
  localStorage.setItem(KEY, [...new Set([id, ...remembered()])].slice(0, KEPT).join(" "));
}

/** @param {string} href @param {string} name @param {Line} line @param {string | false} more */
function item(href, name, line, more) {
  const when = [moment(line.started_at), more].filter(Boolean).join(" · ");
  const link = h(
    "a",
    { href, "aria-current": href === location.pathname + location.search && "page" },
    h("span", { class: "name" }, name),
    h("span", { class: "about" }, ...badges(line), h("span", { class: "quiet" }, when)),
  );
  return h("li", {}, link);
}

/** @param {string} name @param {HTMLElement[]} items */
const section = (name, items) => (items.length > 0 ? [h("h2", {}, name), h("ul", {}, ...items)] : []);

let drawing = 0;

export async function drawHistory() {
  const [place, mine, turn] = [byId("history", HTMLElement), remembered(), ++drawing];
  try {
    const [newest, conversations] = await Promise.all([
      listRuns({ limit: 50 }),
      Promise.all(mine.map(getConversation)),
    ]);
    const own = conversations.flatMap((conversation) => {
      const { runs } = conversation;
      const [first] = runs;
      if (!first) return [];
      const more = runs.length > 1 && counted(runs.length, "run");
      return [item(address("/", { conversation: conversation.id }), title(first), first, more)];
    });
    const others = newest.runs
      .filter(({ conversation }) => !conversation || !mine.includes(conversation))
      .slice(0, KEPT)
      .map((line) => item(address("/", { run: line.id }), title(line), line, false));
    if (turn !== drawing) return;
    fill(
      place,
      ...section("Your conversations", own),
      ...section("Other recent runs", others),
      newest.runs.length > 0
        ? h("a", { class: "all", href: "/operations?view=runs" }, "All runs")
        : h("p", { class: "quiet" }, "No runs yet."),
    );
  } catch (error) {
    fill(place, h("p", { class: "quiet" }, `The history could not be read. ${reason(error)}`));
  }
}
