"""How large an input may be. Each limit is far above real use."""

MAX_LINE_CHARACTERS = 64_000_000
MAX_CANDIDATES = 100_000
"""Translations of one prompt, in any format."""
MAX_FEATURES = 1_000
"""Columns of one n-best list, or of a sheet."""
MAX_EXPANDED_CHARACTERS = 50_000_000
"""What expanding one prompt's patterns may build."""
MAX_WORKBOOK_BYTES = 1_000_000_000
MAX_SHEET_ROWS = 1_048_576
MAX_CELL_CHARACTERS = 32_767
MAX_PACKING_RATIO = 500
"""Real text packs about ten times. The ratio is held against files over `FREELY_UNPACKED_BYTES`."""
FREELY_UNPACKED_BYTES = 16_000_000

TOO_MANY_CANDIDATES = f"a prompt may have at most {MAX_CANDIDATES:,} translations"


def is_overpacked(packed: int, unpacked: int) -> bool:
    return unpacked > max(FREELY_UNPACKED_BYTES, MAX_PACKING_RATIO * packed)
