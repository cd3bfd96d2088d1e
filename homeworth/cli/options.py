"""Options that several commands share."""

from argparse import Namespace

from homeworth.params.sections import Spelling


def spelling_of(options: Namespace) -> Spelling:
    return Spelling.parse({name: getattr(options, name) for name in Spelling.by_key()}, "An option")
