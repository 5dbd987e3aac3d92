import numpy as np

from protocolkit.data.digest import compute_digest, hash_rows


def digest_columns(**columns):
    row_count = len(next(iter(columns.values())))
    arrays = {name: np.array(values, dtype=float) for name, values in columns.items()}
    return compute_digest(hash_rows(arrays, arrays, np.zeros(row_count, np.uint64)))


def test_digest_keeps_stored_value():
    """Ledgers and rehearsal files store these hashes, so no release may change them."""
    assert digest_columns(a=[1, 2.5, np.nan], b=[0, np.inf, -3]) == "690f01667763977e"


def test_digest_ignores_row_order_signs_of_zero_and_nan_and_sixteenth_digit():
    assert digest_columns(a=[0.1 + 0.2, 0.0, np.nan], b=[1, 2, 3]) == digest_columns(
        b=[3, 2, 1], a=[-np.nan, -0.0, 0.3]
    )


def test_digest_changes_with_any_row_of_long_column():
    values = np.arange(40_000.0)
    edits = [np.where(values == index, index + 0.01, values) for index in (0, 15_999, 16_000, 39_999)]
    assert len({digest_columns(a=column) for column in (values, *edits)}) == 5
