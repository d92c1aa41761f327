# yaml-language-server: $schema=../src/assay/schemas/study.json
question: >-
  Give the first {{ params.count }} current unknowns of the session, complete and in id order, and
  how many there are in all.
oracle: {python: "studies/code/unknowns.py:first_heads"}
cases:
  - {name: ten-of-200, artifact: unknowns-session, params: {count: 10}}
arms:
  complete:
    server: reference-session
    plan:
      - {call: list_unknowns, as: listed}
    answer: &answer
      heads: "{{ listed.data.items[:params.count] }}"
      total: "{{ listed.data.total }}"
  page:
    server: reference-session
    plan:
      - {call: list_unknowns, args: {offset: 0, limit: "{{ params.count }}"}, as: listed}
    answer: *answer
warm: 5
order: random
seed: 731
