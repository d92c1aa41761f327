# yaml-language-server: $schema=../../src/assay/schemas/study.json
# Does naming the enabled tools in the prompt shorten a real model's search for them? Costs money.
extends: ../android.yaml
cases:
  - {name: uiautomator, artifact: openatx-uiautomator, params: {class_contains: MainActivity}}
arms:
  unguided: &arm
    server: reference-android
    tools: [inspect_android_package, list_android_classes, list_android_methods]
  guided: {<<: *arm, guided: true}
shape: >-
  {"package": <string>, "version_name": <string>, "version_code": <number>,
  "matches": [{"descriptor": <string>, "dex": <string>}, ...],
  "on_create": [{"class_descriptor": <string>, "overload_index": <number>,
  "descriptor": <the signature>, "access": <string, as the tool spells it>}, ...],
  "citations": [<evidence_id of each result that you used>, ...],
  "limitations": [<what this does not establish>, ...]}
drivers: ["agent:codex"]
pairs: 20
budget: {trial: {tokens: 600000}, study: {tokens: 8000000}}
