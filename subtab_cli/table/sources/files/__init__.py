"""From paths, URLs and streams to local files of a known format."""
