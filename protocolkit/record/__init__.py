"""The stored records of a study: lock, amendments, ledger, output directories and their verification."""
