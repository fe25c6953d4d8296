"""A sweep's finished batches on disk, so that an interrupted sweep loses none of them."""

import json
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pllonn.atomic import refuse_foreign, replacing
from pllonn.errors import InputError
from pllonn.lab.trials import BATCH, METHOD
from pllonn.memory.scoring import Score
from pllonn.settings import Anneal, Settings, Spread
from pllonn.wire_delays import WireDelays

JOURNAL = "sweep.jsonl"
TABLE = "sweep.csv"
PICTURE = "sweep.png"
FORMAT = 2
# Format 1 has no method, and records the value of every setting. These were its defaults for a PFD.
_FORMAT_1_METHOD = 1
# Methods before this one drew their trials in batches of this size.
_ON_CHIP_METHOD, _EARLIER_BATCH = 3, 250
_FORMAT_1_GAINS = {"ki": 1 / 16, "leak": 1 / 8}


class Journal:
    """One JSON line that says what is swept, then one for each batch.

    Without a folder, nothing is kept. A folder that holds another sweep, or a stranger's file
    under one of our names, is refused. Batches of another ``METHOD`` are read, but not added to.

    Attributes:
        maker: The release that made the batches, if its method is not ours.
        batch: The trials in a whole batch.
    """

    def __init__(self, folder: Path | None, subject: dict[str, Any], settings: Settings) -> None:
        self.scores: dict[str, Score] = {}
        self.maker: str | None = None
        self.batch = BATCH
        self._path = folder and folder / JOURNAL
        self._subject, self._settings = subject, settings
        if self._path and self._path.exists():
            self._read(self._path)
        elif folder:
            names = (folder / TABLE, folder / PICTURE)
            refuse_foreign(names, lambda _: False, "from this sweep", "folder")

    def require_open(self) -> None:
        """Refuse to go on with a sweep whose new batches would not be like its old ones."""
        if self._path and self.maker:
            raise InputError(
                f"{self._path.parent}: was begun by {self.maker}, whose trials differ from this "
                "release's, so no runs can be added to it. It is unchanged: ask only for the "
                "points and trials that it finished, or choose another folder"
            )

    def _description(self, journal_format: int) -> dict[str, Any]:
        """What a heading of this format holds if it is this sweep's."""
        settings = self._settings.given()
        if settings["feedback"] is None:
            del settings["feedback"]
        if journal_format == 1:
            loop = ("ticks", "kp", "ki", "leak", "timeout")
            defaults = {name: getattr(self._settings, name) for name in loop}
            if self._settings.detector != "multiplier":
                defaults |= _FORMAT_1_GAINS
            settings = defaults | settings
        description = {"format": journal_format, "settings": settings} | self._subject
        return json.loads(json.dumps(description, default=_plain))

    def _read(self, path: Path) -> None:
        with path.open("rb") as lines:
            try:
                heading = json.loads(lines.readline())
                release, journal_format = heading.pop("pllonn"), int(heading["format"])
            except (ValueError, TypeError, KeyError, AttributeError) as error:
                raise InputError(f"{path}: is not a journal; choose another folder") from error
            if journal_format > FORMAT:
                raise InputError(f"{path}: was made by pllonn {release}; upgrade to read it")
            if (method := heading.pop("method", _FORMAT_1_METHOD)) != METHOD:
                self.maker = f"pllonn {release} (method {method})"
                self.batch = _EARLIER_BATCH if method in range(_ON_CHIP_METHOD) else BATCH
            if heading != self._description(journal_format):
                raise InputError(
                    f"{path.parent}: holds a sweep of other axes, or of another network, engine "
                    "or setting; choose another folder"
                )
            for line in lines:
                # A batch whose line was cut short is run again.
                with suppress(ValueError, TypeError, KeyError, AttributeError):
                    key, fields = json.loads(line)
                    self.scores[key] = Score(correct=fields.pop("recalled"), **fields)

    def add(self, key: str, score: Score) -> None:
        self.scores[key] = score
        if self._path is None:
            return
        if not self._path.exists():
            heading = self._description(FORMAT) | {"pllonn": version("pllonn"), "method": METHOD}
            with replacing(self._path) as scratch:
                scratch.write_text(json.dumps(heading, sort_keys=True), encoding="utf-8")
        fields = {"recalled" if k == "correct" else k: value for k, value in vars(score).items()}
        with self._path.open("a", encoding="utf-8") as file:
            # The line end comes first, which closes any line that was cut short.
            file.write("\n" + json.dumps([key, fields]))


def _plain(value: Any) -> Any:
    if isinstance(value, WireDelays):
        return {"wires": value.digest}
    return asdict(value) if isinstance(value, Spread | Anneal) else value.item()
