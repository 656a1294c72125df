"""One self-contained HTML page about a chain on some lists."""
