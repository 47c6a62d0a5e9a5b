"""From files, frames and downloads to the `raw` schema."""
