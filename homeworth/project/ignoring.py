"""What git tracks of a project."""

from pathlib import Path

from homeworth.files import write_text

# These show single sales or name categories.
PAGES = ("report.html", "plots/sales", "plots/models")
_ALLOWED = """\
# Everything is ignored but what is listed, so that no sale reaches git by accident.
# To track a file of your own, add a line such as !/notes.md at the end.
*
!*/
!*.py
!*.dvc
!dvc.lock
!dvc.yaml
!.gitignore
!/.dvc/**
!/.dvcignore
!/.gitattributes
!/README.md
!/homeworth.lock
!/inputs.log
!/params.yaml
!/pyproject.toml
!/requirements.txt
!/metrics/**
!/plots/**
!/stages/series.json
# Notebooks print rows.
*.ipynb
.ipynb_checkpoints/
# Environments, under any name.
__pycache__/
site-packages/
**/lib/python[0-9].*/
/*/bin/*.py
/*env/Lib/
/*env/Scripts/
/.conda/
/.pixi/
/.venv/
/venv/
# Folders of sales.
/data/conflicts/
/data/encoded/
/data/featured/
/data/imputed/
/data/index/
/data/ingested/
/data/parcels/
/data/predictions/
/data/raw/
/data/saved/
/data/to_price/
/models/trained/
/plots/models/
/plots/sales/
""".splitlines()
_PUBLIC = [
    "# This example's data is public, so its pages are tracked until other data is put in.",
    *("!/report.html", "!/plots/models/", "!/plots/sales/"),
]
# The lines of earlier releases, which an upgrade must not take for the user's own.
_RETIRED = """\
/*
!/.dvc
!/.gitignore
!/dvc.lock
!/dvc.yaml
!/stages/
!/data
# With /data/*, DVC would take the folder itself for ignored, and miss the .dvc files in it.
/data/?*
!/data/*.dvc
!/metrics/
!/plots/
/plots/sales
/plots/models
""".splitlines()
_OTHER_FILES = {
    ".gitattributes": ["* text=auto eol=lf", "inputs.log merge=union"],
    ".dvcignore": ["__pycache__/", ".DS_Store", "~$*", ".~lock.*", ".*.part"],
}


def shows_pages(project: Path) -> bool:
    return _PUBLIC[0] in _lines(project / ".gitignore")


def write_git_files(project: Path, is_public: bool) -> None:
    """The user's own lines stay, after ours."""
    ours = {*_ALLOWED, *_RETIRED, *(_PUBLIC if shows_pages(project) else ())}
    lines = [*_ALLOWED, *(_PUBLIC if is_public else ())]
    before = _lines(project / ".gitignore")
    for line in (line for line in before if line not in ours):
        lines.append(line)
        # Under the earlier rules, to name a folder was to name all that is in it.
        if "/*" in before and line.startswith("!/") and (project / line[2:]).is_dir():
            lines.append(f"{line.rstrip('/')}/**")
    write_text(project / ".gitignore", "\n".join(lines) + "\n")
    for name, needed in _OTHER_FILES.items():
        lines = _lines(project / name)
        lines += [line for line in needed if line not in lines]
        write_text(project / name, "\n".join(lines) + "\n")


def _lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines() if path.exists() else []
