"""The evaluation of a study, and the pages that present it."""
