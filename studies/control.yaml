# yaml-language-server: $schema=../src/assay/schemas/study.json
# An A/A control. The arms are alike, so any verdict but `same` is a fault of the harness.
question: Give the name, entityType and observations of {{ params.names[0] }}.
oracle: {python: "studies/code/memory.py:look_up"}
cases:
  - name: one-of-1000
    artifact: memory-graph
    params: {names: [entity-0042]}
arms:
  first: &arm
    server: memory
    plan:
      - {call: open_nodes, args: {names: "{{ params.names }}"}, as: graph}
    answer: {entities: "{{ graph.data.entities }}"}
  second: *arm
