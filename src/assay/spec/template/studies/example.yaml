# yaml-language-server: $schema=../.schemas/study.json
question: How many orders are open?
cases:
  - name: orders
    expect: {open: 34}  # the truth, from somewhere other than the server
arms:
  complete:  # the first arm is the baseline
    server: example
    plan:
      - {call: list_orders, as: reply}  # `assay try example complete` shows this reply
    answer: {open: "{{ reply.data.orders | selectattr('open') | list | length }}"}
  summary:
    server: example
    plan:
      - {call: list_orders, args: {summary: true}, as: reply}
    answer: {open: "{{ reply.data.open }}"}
claim: total  # judge the total cost of all cases, so that noise in one cannot fail the gate
# Add "client:codex", "client:claude" or "client:gemini" to see what reaches the model. It is free.
drivers: [sdk]
