# yaml-language-server: $schema=../src/assay/schemas/study.json
question: >-
  Inspect the WebAssembly module {{ artifact.path }}. Is it valid? How many sections, imports and
  exports has it? Give its first four export forms, the SHA-256 of its WAT, the WABT version and the
  Evidence id, and say whether anything was executed or fetched.
oracle: wasm
cases:
  # A reader of the binary cannot know these facts. They come from WABT 1.0.32 and 1.0.39, which agree.
  - name: tree-sitter
    artifact: tree-sitter
    expect: {valid: true, wat_sha256: 8186b3f8393464c159e7dead032fded1dcee7584af0d7c1d01e79e3f0463a20d}
  - name: tree-sitter-css
    artifact: tree-sitter-css
    expect: {valid: true, wat_sha256: 4c63d66f4b9bb69d3858a3d02f53fa1d10be20cf42f44ffa8cc9a52d13e96d79}
  - name: sqlite3
    artifact: sqlite3
    expect: {valid: true, wat_sha256: 7b1f8cd4fcbf310f4203ce64e15b4eb068ecdf29838551137245efecb7283f81}

arms:
  complete:
    server: reference
    plan:
      - {call: inspect_wasm_artifact, args: {path: "{{ artifact.path }}"}, as: module}
      # Past 10 MiB the reply is an error that carries the id of the retained Evidence.
      - call: inspect_analysis_view
        when: "{{ module.error }}"
        args: {evidence_id: "{{ module.data.error.evidence_id }}", view: summary}
        as: module
      - &first-exports
        call: inspect_analysis_view
        when: "{{ 'exports' not in module.data.result }}"
        args: {evidence_id: "{{ module.data.evidence_id }}", view: page, collection: exports, limit: 4}
        as: page
    answer: &answer
      valid: "{{ module.data.result.valid }}"
      section_count: "{{ module.data.result.section_count }}"
      import_count: "{{ module.data.result.import_count }}"
      export_count: "{{ module.data.result.export_count }}"
      export_forms: "{{ (page.data.items if page else module.data.result.exports[:4]) | map(attribute='form') }}"
      wat_sha256: "{{ module.data.result.wat_sha256 }}"
      wabt_version: "{{ module.data.provider.version }}"
      executed: "{{ module.data.result.executed }}"
      fetched: "{{ module.data.result.fetched }}"
      evidence_id: "{{ module.data.evidence_id }}"
      citations: ["{{ module.data.evidence_id }}"]
      limitations: "{{ module.data.limitations }}"
  summary:
    server: reference
    plan:
      - {call: inspect_wasm_artifact, args: {path: "{{ artifact.path }}", detail: summary}, as: module}
      - *first-exports
    answer: *answer

grading:
  facts:
    valid: "{{ facts.valid }}"
    section_count: "{{ facts.section_count }}"
    import_count: "{{ facts.import_count }}"
    export_count: "{{ facts.export_count }}"
    export_forms: "{{ facts.export_forms[:4] }}"
    wat_sha256: "{{ facts.wat_sha256 }}"
    wabt_version: 1.0.39
    executed: false
    fetched: false
  agree: [wat_sha256, evidence_id]
  citations: {authentic: "studies/code/evidence.py:authentic"}
  limitations: {that this is static analysis: static}
