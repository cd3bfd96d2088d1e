"""Two people who share one project through git and DVC, and what each of them is owed."""

import csv
import re
import subprocess
import sys
from contextlib import chdir
from itertools import count

from dvc.cli import main as dvc_main

from tests.projects import Project

HEADER = "parcel,price\n"
_STOPS = "is not on this machine|was changed both here and by a colleague"


class Clone(Project):
    """Only `check` and `save` run, since every later stage reads what they leave."""

    @classmethod
    def pair(cls, project, folder):
        """The project pushed to a new hub and remote, and two clones of it."""
        outside = Project(folder)
        project.run("dvc", "remote", "add", "--default", "shared", str(folder / "remote"))
        project.commit()
        project.run("dvc", "push", "save")
        outside.run("git", "clone", "--bare", str(project.folder), "hub")
        clones = [cls(folder / name) for name in ("first", "second")]
        for clone in clones:
            outside.run("git", "clone", "hub", clone.folder.name)
            clone.run("git", "config", "user.name", "homeworth")
            clone.run("git", "config", "user.email", "homeworth@localhost")
        return clones

    def dvc(self, *arguments):
        with chdir(self.folder):
            return dvc_main([*arguments]) == 0

    def save(self, capfd):
        """None if the run went through, and otherwise why it stopped."""
        capfd.readouterr()
        if self.dvc("repro", "save"):
            return None
        said = capfd.readouterr().err
        assert re.search(_STOPS, said) and "Traceback" not in said, said
        return said

    def save_until(self, size):
        """A run in which no file can grow past `size` bytes."""
        import resource

        subprocess.run(
            [sys.executable, "-B", "-m", "stages.save"],
            cwd=self.folder,
            capture_output=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        )

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "commit", "--allow-empty", "--message", "Save")

    def pull(self, side="theirs", with_data=True):
        self.commit()
        self.run("git", "pull", "--no-rebase", "--no-edit", f"--strategy-option={side}")
        if with_data:
            self.dvc("pull", "--force", "--allow-missing", "save")

    def push(self):
        self.commit()
        self.dvc("push", "--all-commits")
        self.run("git", "push")

    def write(self, name, lines):
        path = self.folder / "data" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        header = "parcel,decision\n" if name == "decisions.csv" else HEADER
        word = "leave out" if name == "decisions.csv" else 100_000
        path.write_text(header + "".join(f"{each},{word}\n" for each in lines), encoding="utf-8")

    def read(self, name):
        path = self.folder / "data" / name
        text = path.read_text(encoding="utf-8") if path.exists() else ""
        return [line["parcel"] for line in csv.DictReader(text.splitlines())]

    def names(self):
        return sorted(f"raw/{path.name}" for path in self.folder.glob("data/raw/*.csv"))

    def in_use(self):
        return {each for name in (*self.names(), "decisions.csv") for each in self.read(name)}

    def resolve_conflicts(self):
        """As the message says: theirs is brought into ours, and deleted."""
        for copy in self.folder.glob("data/conflicts/*/raw/*.csv"):
            name, theirs = f"raw/{copy.name}", copy.relative_to(self.folder / "data")
            self.write(name, dict.fromkeys([*self.read(name), *self.read(theirs)]))
            copy.unlink()


class History:
    """Random steps, and a tally of the sales and decisions that have reached each clone."""

    def __init__(self, clones, first, random, capfd):
        self.clones, self.random, self.capfd, self.numbers = clones, random, capfd, count()
        # What a clone must use; what its runs have saved; and what the hub has been given.
        self.owed, self.saved = ([set(first), set(first)] for _ in range(2))
        self.pushed, self.removed, self.experiments = set(first), set(), [[], []]
        self.played = []

    def play(self, length):
        steps = ["add", "edit", "decide", "remove", "run", "share", "share", "pull"]
        steps += ["apply", "cut"]
        for _ in range(length):
            at, step = self.random.randrange(2), self.random.choice(steps)
            self.played.append((at, step))
            getattr(self, step)(at, self.clones[at])
        for at in (0, 1, 0):
            self.share(at, self.clones[at])
        first, second = (clone.in_use() for clone in self.clones)
        assert first == second >= set.union(*self.owed) - self.removed, self.played

    def new_lines(self, at, how_many):
        lines = [f"P{next(self.numbers)}" for _ in range(how_many)]
        self.owed[at].update(lines)
        return lines

    def add(self, at, clone):
        name = f"raw/{self.random.choice('abcd')}.csv"
        clone.write(name, clone.read(name) + self.new_lines(at, 100))

    def edit(self, at, clone, name=None):
        name = name or self.random.choice(clone.names() or ["raw/a.csv"])
        lines = clone.read(name)
        gone = self.random.sample(lines, min(len(lines), self.random.randrange(2)))
        self.removed.update(gone)
        clone.write(name, [each for each in lines if each not in gone] + self.new_lines(at, 2))

    def decide(self, at, clone):
        self.edit(at, clone, "decisions.csv")

    def remove(self, at, clone):
        for name in self.random.sample(clone.names(), min(len(clone.names()), 1)):
            self.removed.update(clone.read(name))
            (clone.folder / "data" / name).unlink()

    def run(self, at, clone):
        if clone.save(self.capfd):
            return False
        assert clone.in_use() >= self.owed[at] - self.removed, self.played
        self.saved[at] |= clone.in_use()
        return True

    def pull(self, at, clone):
        clone.pull(self.random.choice(["ours", "theirs"]), with_data=self.random.random() < 0.7)
        self.owed[at] |= self.pushed

    def share(self, at, clone):
        self.pull(at, clone)
        if not self.run(at, clone):
            clone.dvc("fetch", "--all-commits")
            for _ in range(2):
                if self.run(at, clone):
                    break
                clone.resolve_conflicts()
            assert self.run(at, clone), self.played
        clone.push()
        self.pushed |= self.saved[at]

    def apply(self, at, clone):
        if self.experiments[at]:
            before = clone.in_use()
            clone.dvc("exp", "apply", self.random.choice(self.experiments[at]))
            assert clone.in_use() == before
        if self.run(at, clone):
            self.experiments[at].append(f"trial-{next(self.numbers)}")
            assert clone.dvc("exp", "run", "save", "--name", self.experiments[at][-1])

    def cut(self, at, clone):
        clone.save_until(self.random.randrange(1_500))
