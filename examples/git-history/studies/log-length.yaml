question: What is the message of the latest commit?
fixtures: [repository]
cases:
  - {name: latest, expect: {message: Release 30}}
arms:
  thirty:
    server: git
    plan:
      - {call: git_log, args: {repo_path: "{{ scratch }}/repository", max_count: 30}, as: log}
    answer: &answer {message: "{{ log.text | findall('Release [0-9]+') | first }}"}
  one:
    server: git
    plan:
      - {call: git_log, args: {repo_path: "{{ scratch }}/repository", max_count: 1}, as: log}
    answer: *answer
pairs: 5
