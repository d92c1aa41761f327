# What does the upgrade do to the catalog, which a client may send with every request?
question: What is known of {{ params.name }}?
cases: cases.csv
setup:
  - call: create_entities
    args:
      entities:
        - {name: kettle, entityType: appliance, observations: [boils water, holds 1.5 litres]}
arms:
  older: &arm
    server: older
    plan:
      - {call: open_nodes, args: {names: ["{{ params.name }}"]}, as: found}
    answer: {observations: "{{ found.data.entities[0].observations }}"}
  newer: {<<: *arm, server: newer}
grading: {compare: {observations: set}}
primary: catalog_tokens
pairs: 5
