# yaml-language-server: $schema=../src/assay/schemas/study.json
# One module through real Codex, with a scripted model. Codex clips the complete result.
extends: wasm-interface.yaml
cases:
  - name: tree-sitter
    artifact: tree-sitter
    expect: {valid: true, wat_sha256: 8186b3f8393464c159e7dead032fded1dcee7584af0d7c1d01e79e3f0463a20d}
drivers: ["client:codex"]
pairs: 5
