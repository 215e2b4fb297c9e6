// Where a person records what became of an ambiguous write.

/** @import { Line } from "./types.js" */
import { findRun, post, reason, runPath } from "./api.js";
import { announce, complain, h } from "./dom.js";

/** Differs between two stops of one run. @param {Line} line */
export const stopOf = (line) => [line.id, line.outcome, line.failed_calls, line.succeeded_calls].join(" ");

/** @param {string} value @param {string} finding @param {string} effect */
function choice(value, finding, effect) {
  const input = h("input", { type: "radio", name: "applied", value, required: true });
  return h("label", {}, input, h("span", {}, h("strong", {}, finding), " ", effect));
}

/** Nothing is chosen beforehand: either mistake costs something. @param {Line} line @param {boolean} hasQueue */
export function resolveForm(line, hasQueue) {
  if (!hasQueue) {
    const command = h("code", {}, `runs resolve ${line.id} --applied`);
    return h("p", {}, "This server runs no jobs. Use ", command, " or ", h("code", {}, "--not-applied"), ".");
  }
  const problem = h("p", { class: "problem", role: "alert", hidden: true });
  const submit = h("button", { class: "primary", type: "submit" }, "Record and continue");
  const choices = h(
    "fieldset",
    {},
    h("legend", {}, "Look in the other system. What became of the write?"),
    choice("yes", "It was applied.", "The run goes on without sending it again."),
    choice("no", "It was not applied.", "The run may send it again."),
  );
  const form = h("form", { class: "resolve" }, choices, problem, submit);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const applied = new FormData(form).get("applied") === "yes";
    submit.disabled = true;
    try {
      if (stopOf(await findRun(line.id)) !== stopOf(line)) {
        throw new Error("Someone else has resolved this write. Nothing was recorded; reload the page.");
      }
      await post(`${runPath(line.id)}/resolve`, { applied });
      const text = `Recorded as ${applied ? "" : "not "}applied. The run goes on.`;
      const done = h("p", { class: "recorded", tabindex: "-1" }, text);
      form.replaceWith(done);
      done.focus();
      announce(text);
      done.dispatchEvent(new Event("resolved", { bubbles: true }));
    } catch (error) {
      complain(problem, reason(error));
      submit.disabled = false;
    }
  });
  return form;
}
