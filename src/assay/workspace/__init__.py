"""What users write: `config.yaml`, `corpus.json` and studies, typed and checked."""
