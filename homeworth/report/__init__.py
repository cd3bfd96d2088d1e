"""The pages, figures and pictures that present a study."""
