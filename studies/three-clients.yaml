# yaml-language-server: $schema=../src/assay/schemas/study.json
# What each client submits of results of 1 KB, 100 KB and 2 MB.
question: What is the first line of {{ artifact.path }}?
cases:
  - {name: 1kb, artifact: log-1kb, expect: &facts {first_line: GET /page/000000.html 200}}
  - {name: 100kb, artifact: log-100kb, expect: *facts}
  - {name: 2mb, artifact: log-2mb, expect: *facts}
arms:
  complete:
    server: files
    plan:
      - {call: read_text_file, args: {path: "{{ artifact.path }}"}, as: file}
    answer: &answer {first_line: "{{ file.text.splitlines()[0] }}"}
  head:
    server: files
    plan:
      - {call: read_text_file, args: {path: "{{ artifact.path }}", head: 1}, as: file}
    answer: *answer
drivers: ["client:codex", "client:claude", "client:gemini"]
pairs: 5
