# yaml-language-server: $schema=../src/assay/schemas/study.json
question: >-
  Inspect the Android package {{ artifact.path }} without running it. Give its package name, version
  name and version code. List, in descriptor order, every class whose descriptor contains
  "{{ params.class_contains }}" in exactly that letter case, with its DEX file. Then list every
  onCreate method that those classes declare, with its overload index, signature and access flags.
oracle: {kind: apk, params: {class_contains: "{{ params.class_contains }}"}}
pairs: 5
cases:
  - {name: uiautomator, artifact: openatx-uiautomator, params: {class_contains: MainActivity}}
  - {name: appium-multi-dex, artifact: appium-settings, params: {class_contains: appium/settings/Settings}}
  - {name: appium-no-match, artifact: appium-settings, params: {class_contains: MainActivity}}

arms:
  complete:
    server: reference-android
    plan:
      - &package {call: inspect_android_package, args: {path: "{{ artifact.path }}"}, as: package}
      - {call: list_android_classes, args: {path: "{{ artifact.path }}"}, as: classes}
      - call: list_android_methods
        args:
          path: "{{ artifact.path }}"
          # Of all that a descriptor can hold, only $ has a meaning in a pattern.
          classes: &matching >-
            {{ classes.data.result.classes | join('\n', 'descriptor')
            | findall('^.*' ~ params.class_contains | replace('$', '[$]') ~ '.*') | unique(true) }}
        as: methods
    answer: &answer
      package: "{{ package.data.result.package }}"
      version_name: "{{ package.data.result.version_name }}"
      version_code: "{{ package.data.result.version_code }}"
      matches: "{{ classes.data.result.classes | lookup('descriptor', methods.data.parameters.classes) }}"
      on_create: >-
        {{ methods.data.result.methods | selectattr('name', 'eq', 'onCreate')
        | map('pick', 'class_descriptor', 'overload_index', 'descriptor', 'access') }}
      citations:
        - "{{ package.data.evidence_id }}"
        - "{{ classes.data.evidence_id }}"
        - "{{ methods.data.evidence_id }}"
      limitations: "{{ methods.data.limitations }}"
  focused:
    server: reference-android
    plan:
      - *package
      - call: list_android_classes
        args: {path: "{{ artifact.path }}", class_contains: "{{ params.class_contains }}"}
        as: classes
      - call: list_android_methods
        args: {path: "{{ artifact.path }}", classes: *matching, name: onCreate}
        as: methods
    answer: *answer

grading:
  facts:
    package: "{{ facts.package }}"
    version_name: "{{ facts.version_name }}"
    version_code: "{{ facts.version_code }}"
    matches: "{{ facts.matches | map('pick', 'descriptor', 'dex') }}"
    on_create: "{{ facts.on_create_entries }}"
  citations:
    authentic: studies/code/evidence.py:authentic
    python: studies/code/android.py:supported
  limitations: {that this is static analysis: static}
