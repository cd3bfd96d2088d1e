"""One script for each stage of dvc.yaml."""

import sys

from homeworth.errors import quiet_interrupts
from homeworth.libraries import import_quickly

# Here, since a stage's imports take a second, and Ctrl-C may come in it.
if sys.argv[0] == "-m":
    quiet_interrupts()
    import_quickly()
