// An agent that takes a question and gives an answer. A program may serve its own script in this one's place.

/** @type {import("./types.js").Program} */
export default {
  welcome:
    "Ask a question. Each answer is checked against what the tools returned; if they fail, you are told " +
    "what is missing. Every question stands alone: the agent does not see the earlier ones.",
  examples: [],
  placeholder: "Ask a question",
  steps: {
    think: "Asking the model",
    act: "Calling tools",
    check: "Checking the draft against the evidence",
    answer: "Deciding the outcome",
    refuse: "Refusing",
  },
  request: (question) => ({ question }),
  asked: ({ input }) => (typeof input?.question === "string" ? input.question : undefined),
};
