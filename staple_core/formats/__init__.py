"""File formats, one per file. `files` reads and writes through whichever one fits."""
