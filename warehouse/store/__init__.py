"""The warehouse file: its tables, drafts, publishing and export."""
