# yaml-language-server: $schema=../../src/assay/schemas/study.json
# Does naming the enabled tools in the prompt shorten a real model's search for them? Costs money.
extends: ../dotnet.yaml
cases:
  - {name: python-runtime, artifact: Python.Runtime}
arms:
  unguided: &arm
    server: reference
    tools: [inspect_managed_artifact, inspect_managed_native_boundaries]
  guided: {<<: *arm, guided: true}
shape: >-
  {"assembly_name": <string>, "assembly_version": <string>, "module_name": <string>,
  "mvid": <string>, "container": <string, as the tool spells it>, "il_only": <true or false>,
  "module_refs": [<string>, ...],
  "pinvoke_imports": [{"module": <string>, "import_name": <string>, "mapping_flags": <number>}, ...],
  "citations": [<evidence_id of each result that you used>, ...],
  "limitations": [<what this does not establish>, ...]}
drivers: ["agent:codex"]
pairs: 20
budget: {trial: {tokens: 600000}, study: {tokens: 8000000}}
