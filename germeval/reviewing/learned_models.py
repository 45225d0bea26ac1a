"""The models that were trained from a workspace's verdicts, and which of them is in use."""

import json
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex
from typing import Any

from germeval.reviewing.database import transaction
from germeval.reviewing.workspace import Workspace
from germeval.verdicts.verdict import utc_time


@dataclass(frozen=True)
class LearnedModel:
    id: int
    parent: int | None
    """The one that was in use before it. None stands for the model that the service was given."""
    path: Path
    result: dict[str, Any]
    time: str
    in_use: bool

    @property
    def n_catalogued(self) -> int:
        """How many of its labelled titles came from a catalogue, and not from the workspace."""
        return self.result.get("catalogued", self.result["titles"] - self.result["checked"])


@dataclass(frozen=True)
class LearnedModels:
    workspace: Workspace
    origin: str
    """The digest of the model that they descend from. Another model of the same name starts afresh."""

    def all(self) -> list[LearnedModel]:
        """The oldest first."""
        folder = self.workspace.folder
        with transaction(folder) as database:
            rows = database.execute(
                "SELECT id, parent, file, result, time, in_use FROM models "
                "WHERE project = ? AND origin = ? ORDER BY id",
                (self.workspace.project, self.origin),
            )
            return [
                LearnedModel(id, parent, folder / "models" / file, json.loads(result), time, bool(in_use))
                for id, parent, file, result, time, in_use in rows
            ]

    def in_use(self) -> LearnedModel | None:
        return next((model for model in self.all() if model.in_use), None)

    def unfinished_run(self) -> str | None:
        """When learning started, if it has not ended since."""
        with transaction(self.workspace.folder) as database:
            query = "SELECT time FROM runs WHERE project = ?"
            row = database.execute(query, (self.workspace.project,)).fetchone()
        return row and row[0]

    def note_run(self, is_running: bool) -> None:
        with transaction(self.workspace.folder, writes=True) as database:
            database.execute("DELETE FROM runs WHERE project = ?", (self.workspace.project,))
            if is_running:
                database.execute("INSERT INTO runs VALUES (?, ?)", (self.workspace.project, utc_time()))

    def new_path(self) -> Path:
        return (
            self.workspace.folder
            / "models"
            / f"{self.workspace.project}-{utc_time()[:10]}-{token_hex(3)}.germeval"
        )

    def add(self, path: Path, parent: int | None, result: dict[str, Any]) -> int | None:
        with transaction(self.workspace.folder, writes=True) as database:
            return database.execute(
                "INSERT INTO models (project, origin, parent, file, result, time) VALUES (?, ?, ?, ?, ?, ?)",
                (self.workspace.project, self.origin, parent, path.name, json.dumps(result), utc_time()),
            ).lastrowid

    def use(self, id: int | None) -> None:
        with transaction(self.workspace.folder, writes=True) as database:
            database.execute(
                "UPDATE models SET in_use = id IS ? WHERE project = ? AND origin = ?",
                (id, self.workspace.project, self.origin),
            )
