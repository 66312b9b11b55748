"""The parts of the optimizer study, which tools/optimizer_study.py puts on a page."""
