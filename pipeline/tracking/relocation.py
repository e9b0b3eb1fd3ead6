"""Mends the workspace's database after a move. MLflow stores absolute paths, and has no call
that changes them."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

_ARTIFACT_FOLDER = re.compile(r"file:.*/\.state/artifacts(?=/)")
_COLUMNS_WITH_PATHS = [
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
]


def relocate(database: Path, artifacts: Path) -> None:
    """Points all that was in some workspace's folder of artifacts to this one."""
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        locations = connection.execute("SELECT artifact_location FROM experiments").fetchall()
        matches = (_ARTIFACT_FOLDER.match(location or "") for (location,) in locations)
        for old in {match[0] for match in matches if match} - {artifacts.as_uri()}:
            for table, column in _COLUMNS_WITH_PATHS:
                connection.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column}, 1, length(:old)) = :old",
                    {"old": f"{old}/", "new": f"{artifacts.as_uri()}/"},
                )
