# For each server: its package up to the version, the files that it serves, and what goes into
# .assay/config.yaml and .assay/calls.yaml. All its pairs get the same. The pins hold still the
# packages that write schemas and replies, so that only the server's own code differs.

filesystem:
  package: npm:@modelcontextprotocol/server-filesystem@
  files:
    notes/plan.md: "# Plan\n\nOrder the flour.\nMend the oven.\nOpen on Monday.\n"
    notes/prices.csv: "item,pence\nloaf,320\nbun,90\n"
    notes/old/plan-2024.md: "# Plan\n\nFind a shop.\n"
  config:
    args: ["{{ scratch }}/notes"]
    fixtures: [notes]
    pins: &node ["@modelcontextprotocol/sdk@1.29.0", zod@3.25.76, zod-to-json-schema@3.25.1]
  calls:
    find-and-read:
      - {call: list_allowed_directories}
      - {call: list_directory, args: {path: "{{ scratch }}/notes"}}
      - {call: search_files, args: {path: "{{ scratch }}/notes", pattern: plan}}
      - {call: read_file, args: {path: "{{ scratch }}/notes/plan.md"}}
      - {call: read_multiple_files, args: {paths: ["{{ scratch }}/notes/prices.csv"]}}
    tree:
      - {call: directory_tree, args: {path: "{{ scratch }}/notes"}}
    write-and-move:
      - {call: write_file, args: {path: "{{ scratch }}/notes/todo.md", content: Buy yeast.}}
      - call: move_file
        args: {source: "{{ scratch }}/notes/todo.md", destination: "{{ scratch }}/notes/old/todo.md"}

memory:
  package: npm:@modelcontextprotocol/server-memory@
  files:
    memory.jsonl: |
      {"type":"entity","name":"Ines","entityType":"person","observations":["Bakes the rye"]}
      {"type":"entity","name":"Corner Bakery","entityType":"shop","observations":["Opens at six"]}
      {"type":"relation","from":"Ines","to":"Corner Bakery","relationType":"works at"}
  config:
    env: {MEMORY_FILE_PATH: "{{ scratch }}/memory.jsonl"}
    fixtures: [memory.jsonl]
    pins: *node
  calls:
    search:
      - {call: search_nodes, args: {query: rye}}
    add-and-read:
      - call: create_entities
        args: {entities: [{name: Tomas, entityType: person, observations: [Drives the van]}]}
      - call: add_observations
        args: {observations: [{entityName: Ines, contents: [Is away in May]}]}
      - {call: read_graph}

thinking:
  package: npm:@modelcontextprotocol/server-sequential-thinking@
  config:
    pins: *node
  calls:
    two-thoughts:
      - call: sequentialthinking
        args: {thought: Count the loaves., thoughtNumber: 1, totalThoughts: 2, nextThoughtNeeded: true}
      - call: sequentialthinking
        args: {thought: Price them., thoughtNumber: 2, totalThoughts: 2, nextThoughtNeeded: false}

git:
  package: pypi:mcp-server-git==
  files:
    shop/prices.csv: "item,pence\nloaf,320\n"
  prepare: |
    cd shop
    git init -qb main && git add . && git commit -qm 'List the prices'
    git checkout -qb buns && echo bun,90 >> prices.csv && git commit -qam 'Sell buns'
    echo tart,250 >> prices.csv
  config:
    args: [--repository, "{{ scratch }}/shop"]
    fixtures: [shop]
    pins: [mcp==1.25.0, pydantic==2.12.5, gitpython==3.1.45]
    max_repeats: 3  # git_show prints a memory address, which would earn ten
  calls:
    review-a-branch:
      - {call: git_status, args: {repo_path: &shop "{{ scratch }}/shop"}}
      - {call: git_branch, args: {repo_path: *shop, branch_type: local}}
      - {call: git_log, args: {repo_path: *shop}}
      - {call: git_show, args: {repo_path: *shop, revision: HEAD}}
      - {call: git_add, args: {repo_path: *shop, files: [prices.csv]}}
      - {call: git_diff_staged, args: {repo_path: *shop}}
      - {call: git_diff, args: {repo_path: *shop, target: main..buns}}

time:
  package: pypi:mcp-server-time==
  config:
    args: [--local-timezone, UTC]
    pins: [mcp==1.25.0, pydantic==2.12.5]
    max_repeats: 3  # so would the clock
  calls:
    plan-a-call:
      - {call: get_current_time, args: {timezone: Asia/Tokyo}}
      - call: convert_time
        args: {source_timezone: Asia/Tokyo, time: "16:30", target_timezone: Asia/Kathmandu}
      - {call: get_current_time, args: {timezone: Asia/Nowhere}, may_fail: true}
