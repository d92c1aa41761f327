question: What is the first line of {{ artifact.path }}?
cases:
  - name: log
    artifact: access-log
    expect: {first_line: "GET /index.html 200"}
arms:
  complete:
    server: files
    plan:
      - {call: read_text_file, args: {path: "{{ artifact.path }}"}, as: file}
    answer: {first_line: "{{ file.text.splitlines()[0] }}"}
  head:
    server: files
    plan:
      - {call: read_text_file, args: {path: "{{ artifact.path }}", head: 1}, as: file}
    answer: {first_line: "{{ file.text }}"}
drivers: [sdk]
pairs: 6
primary: reply_tokens
