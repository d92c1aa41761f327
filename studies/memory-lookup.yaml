# yaml-language-server: $schema=../src/assay/schemas/study.json
# A server that we did not write.
question: >-
  Give the name, entityType and observations of {{ params.names | join(', ') }}, in that order.
oracle: {python: "studies/code/memory.py:look_up"}
cases:
  - name: three-of-1000
    artifact: memory-graph
    params: {names: [entity-0999, entity-0000, entity-0500]}
arms:
  read-graph:
    server: memory
    plan:
      - {call: read_graph, as: graph}
    # Both tools return stored order, and the question asks for the caller's.
    answer: &in-order
      entities: "{{ graph.data.entities | lookup('name', params.names) }}"
  open-nodes:
    server: memory
    plan:
      - {call: open_nodes, args: {names: "{{ params.names }}"}, as: graph}
    answer: *in-order
