# yaml-language-server: $schema=../src/assay/schemas/study.json
question: >-
  Inspect the .NET assembly {{ artifact.path }} without running it. Give its name, version, module
  name and MVID, its PE container and whether it is IL only. Then list its module references and its
  P/Invoke imports, in metadata order.
oracle: dotnet
pairs: 5
cases:
  - {name: python-runtime, artifact: Python.Runtime}
  - {name: clr-loader, artifact: ClrLoader} # 64-bit, not IL only, and with no imports

arms:
  complete:
    server: reference
    plan:
      - {call: inspect_managed_artifact, args: {path: "{{ artifact.path }}"}, as: assembly}
      - &boundaries
        call: inspect_managed_native_boundaries
        args: {path: "{{ artifact.path }}", evidence_id: "{{ assembly.data.evidence_id }}"}
        as: native
    answer: &answer
      assembly_name: "{{ assembly.data.result.assembly_name }}"
      assembly_version: "{{ assembly.data.result.assembly_version }}"
      module_name: "{{ assembly.data.result.module_name }}"
      mvid: "{{ assembly.data.result.mvid }}"
      container: "{{ assembly.data.result.container }}"
      il_only: "{{ assembly.data.result.il_only }}"
      module_refs: "{{ native.data.result.module_refs }}"
      pinvoke_imports: "{{ native.data.result.pinvoke_imports | map('pick', 'module', 'import_name', 'mapping_flags') }}"
      citations: ["{{ assembly.data.evidence_id }}", "{{ native.data.evidence_id }}"]
      limitations: "{{ native.data.limitations }}"
  summary:
    server: reference
    plan:
      - {call: inspect_managed_artifact, args: {path: "{{ artifact.path }}", detail: summary}, as: assembly}
      - *boundaries
    answer: *answer

grading:
  facts:
    assembly_name: "{{ facts.assembly_name }}"
    assembly_version: "{{ facts.assembly_version }}"
    module_name: "{{ facts.module_name }}"
    mvid: "{{ facts.mvid }}"
    container: "{{ facts.container }}"
    il_only: "{{ facts.il_only }}"
    module_refs: "{{ facts.module_refs }}"
    pinvoke_imports: "{{ facts.pinvoke_imports }}"
  # Models like to add these two counts. Any other extra claim fails.
  extras:
    module_ref_count: "{{ answer.module_refs | length }}"
    pinvoke_import_count: "{{ answer.pinvoke_imports | length }}"
  citations:
    authentic: studies/code/evidence.py:authentic
    python: studies/code/dotnet.py:supported
    exempt: [module_ref_count, pinvoke_import_count]
  limitations: {that this is static analysis: static}
