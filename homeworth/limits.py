"""The sizes past which input is refused."""

from homeworth.errors import HomeworthError

ROWS = 5_000_000
COLUMNS = 2_000
CELL_LENGTH = 32_767
UNPACKED_BYTES = 2_000_000_000
FORMULA_LENGTH = 1_000
GRID_POINTS = 1_000
ENCODED_COLUMNS = 5_000
REQUEST_BYTES = 20_000_000
REQUEST_HOMES = 10_000


def enforce(amount: int, limit: int, subject: str, unit: str) -> None:
    if amount > limit:
        raise HomeworthError(f"{subject} is past the limit of {limit:,} {unit}.")
