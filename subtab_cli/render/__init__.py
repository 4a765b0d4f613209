"""One result in many forms: terminal, JSON, CSV, Markdown and more."""
