"""Where the user's own files are, and what they are called in the copy that DVC tracks."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from homeworth.errors import HomeworthError
from homeworth.files import is_litter, write_text
from homeworth.params.file import Params
from homeworth.params.sections import INDEX, PARCELS, Data, Roll
from homeworth.project.journal import digest_of

SALES_FOLDER = "data/raw"
TO_PRICE_FOLDER = "data/to_price"
# DVC cannot depend on a folder that is not there, and warns of an empty one.
PLACEHOLDER = ".keep"


@dataclass(frozen=True)
class Inputs:
    """A file goes by its folder's name and its own, as in `raw/sales.csv`."""

    folders: list[Path]
    # The files in which people decide single sales and parcels. These are merged by line.
    decisions: Path
    overrides: Path | None = None

    @classmethod
    def of(cls, params: Params) -> Self:
        data = params.section(Data)
        # Files of parcels must be in their folder, or DVC would miss a change.
        if outside := [each for each in data.parcels if Path(each).parent != Path(PARCELS)]:
            raise HomeworthError(
                f'data.parcels lists "{outside[0]}". Move that file into {PARCELS}.'
            )
        folders = [SALES_FOLDER, TO_PRICE_FOLDER, INDEX, *([PARCELS] if data.parcels else [])]
        overrides = Path(params.section(Roll).overrides) if data.parcels else None
        if overrides and overrides.name in (Path(each).name for each in (*folders, data.decisions)):
            raise HomeworthError(f"roll.overrides needs a name of its own; got {overrides.name}.")
        return cls(list(map(Path, folders)), Path(data.decisions), overrides)

    @property
    def places(self) -> dict[str, Path]:
        return {place.name: place for place in (*self.folders, *self.lists)}

    @property
    def lists(self) -> list[Path]:
        return [self.decisions, *([self.overrides] if self.overrides else [])]

    def under(self, root: Path) -> "Inputs":
        return Inputs(
            [root / folder for folder in self.folders], *(root / each for each in self.lists)
        )

    def copied_into(self, folder: Path) -> "Inputs":
        return Inputs(
            [folder / each.name for each in self.folders],
            *(folder / each.name for each in self.lists),
        )

    def covers(self, name: str) -> bool:
        return name.partition("/")[0] in self.places

    def holds(self, path: Path) -> bool:
        places = self.places.values()
        return any(path.resolve().is_relative_to(place.resolve()) for place in places)

    def path(self, name: str) -> Path:
        place, *rest = name.split("/")
        return self.places[place].joinpath(*rest)

    def digests(self) -> dict[str, str]:
        files = {
            path.relative_to(place.parent).as_posix(): path
            for place in self.places.values()
            for path in (place, *sorted(place.rglob("*")))
            if path.is_file() and not any(map(is_litter, path.relative_to(place).parts))
        }
        return {name: digest_of(path) for name, path in files.items()}

    def mark_empty_folders(self) -> None:
        for folder in self.folders:
            if all(is_litter(each.name) for each in folder.glob("*")):
                write_text(folder / PLACEHOLDER, "")
            else:
                (folder / PLACEHOLDER).unlink(missing_ok=True)
