// The little Markdown that answers use, built as elements. Links, images and HTML stay as they were written.

import { h, table } from "./dom.js";

const ITEM = /^\s*(?:[-*•]|(\d{1,4})[.)]) +(.*)$/;
const HEADING = /^#{1,6} +(.*)$/;
const RULE = /^\|[ :|-]*-[ :|-]*$/;

/** @param {string} text */
export function prose(text) {
  const blocks = text.split(/^```.*$/m).flatMap((part, index) => {
    if (index % 2 === 1) return [h("pre", {}, part.replace(/^\n|\n$/g, ""))];
    return part.split(/\n\s*\n/).flatMap(paragraphs);
  });
  return h("div", { class: "prose" }, ...blocks);
}

/** @param {string} line @returns {"table" | "heading" | "text" | "ol" | "ul"} */
function kindOf(line) {
  if (line.startsWith("|")) return "table";
  if (HEADING.test(line)) return "heading";
  const item = ITEM.exec(line);
  if (!item) return "text";
  return item[1] ? "ol" : "ul";
}

/** @param {string} text @returns {HTMLElement[]} */
function paragraphs(text) {
  /** @type {{kind: ReturnType<typeof kindOf>, lines: string[]}[]} */
  const groups = [];
  for (const line of text.split("\n").filter((line) => line.trim())) {
    const [last, kind] = [groups.at(-1), kindOf(line)];
    if (last?.kind === kind) last.lines.push(line);
    else groups.push({ kind, lines: [line] });
  }
  return groups.map(({ kind, lines }) => {
    if (kind === "ol" || kind === "ul") return h(kind, {}, ...lines.map(item));
    if (kind === "heading") return h("p", {}, h("strong", {}, lines.join("\n").replace(/^#+ +/gm, "")));
    const [head = "", rule = "", ...rows] = lines;
    if (kind === "table" && RULE.test(rule)) return table("Table", cells(head), rows.map(cells));
    return h("p", {}, inline(lines.join("\n")));
  });
}

/** A number is kept as written, since it may be a figure. @param {string} line */
function item(line) {
  const [, value, text = ""] = ITEM.exec(line) ?? [];
  return h("li", { value }, inline(text));
}

/** @param {string} row */
const cells = (row) =>
  row
    .trim()
    .replace(/^\||\|$/g, "")
    .split(/(?<!\\)\|/)
    .map((cell) => inline(cell.trim()));

/** @param {string} text */
function inline(text) {
  const parts = text.split(/(\\[\\`*_|<>[\]#&~]|`[^`\n]+`|\*\*[^*\n]+\*\*)/).map((part, index) => {
    if (index % 2 === 0) return part;
    if (part.startsWith("\\")) return part.slice(1);
    return part.startsWith("`") ? h("code", {}, part.slice(1, -1)) : h("strong", {}, part.slice(2, -2));
  });
  return h("span", {}, ...parts);
}
