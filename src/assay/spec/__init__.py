"""What users write: `config.yaml`, `corpus.json` and studies, typed and checked.

- The formats are `config`, `pins`, `study` and `grading`. They share `fields`.
- The readers are `document` (YAML and JSON), `tables` (CSV), `evaluation` (XML) and `cases`.
  `load` reads a whole workspace with them, and runs `checks` and `task_checks` on it.
- A loaded workspace gives each `cohort`, with one of the `drivers`. `choose` finds one by name.
- `init` writes a first workspace from `template/`, with the servers that `client_settings` imports.
"""
