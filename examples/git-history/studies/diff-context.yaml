extends: log-length.yaml
question: Which line did the latest commit add?
cases:
  - {name: latest, expect: {added: version 30}}
arms:
  three-lines:
    server: git
    plan:
      - {call: git_diff, args: {repo_path: "{{ scratch }}/repository", target: HEAD~1}, as: diff}
    answer: &answer {added: "{{ diff.text | findall('^[+]([^+].*)') | first }}"}
  no-context:
    server: git
    plan:
      - call: git_diff
        args: {repo_path: "{{ scratch }}/repository", target: HEAD~1, context_lines: 0}
        as: diff
    answer: *answer
