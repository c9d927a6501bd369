"""One file for each lesson, named like its text in `assets/lessons`.

A lesson's file has `Controls`, `show(controls, workers, seed) -> Shown`, and nothing else that
others use. Its text quotes `Shown.numbers` by name.
"""
