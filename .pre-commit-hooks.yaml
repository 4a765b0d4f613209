- id: subtab-check
  name: subtab check
  description: Judge each changed table by a checks file (--expect), or by its profile.
  entry: subtab check --each
  language: python
  files: (?i)\.(csv|tsv|jsonl|ndjson|parquet|arrow|feather|xlsx)(\.(gz|zst))?$
  # One run already uses every core.
  require_serial: true
