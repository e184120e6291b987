"""The store's format. Its version is the number of migrations applied; only ever append to them."""

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE runs (
            number INTEGER PRIMARY KEY,
            id TEXT NOT NULL UNIQUE,
            body TEXT NOT NULL
        )""",
        """CREATE TABLE journal (
            number INTEGER PRIMARY KEY,
            run TEXT NOT NULL REFERENCES runs (id),
            kind TEXT NOT NULL,
            body TEXT NOT NULL
        )""",
        "CREATE INDEX journal_by_run ON journal (run, number)",
    ),
)
