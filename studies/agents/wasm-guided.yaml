# yaml-language-server: $schema=../../src/assay/schemas/study.json
# Does naming the enabled tools in the prompt shorten a real model's search for them? Costs money.
extends: ../wasm-codex.yaml
arms:
  unguided: &arm
    server: reference
    tools: [inspect_wasm_artifact, inspect_analysis_view]
  guided: {<<: *arm, guided: true}
drivers: ["agent:codex"]
pairs: 20
budget: {trial: {tokens: 600000}, study: {tokens: 8000000}}
