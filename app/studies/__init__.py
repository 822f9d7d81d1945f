"""Long-range studies. Pure: no database, clock, settings or HTTP.

`table.prepare` checks a table against the user's `options`. `study.run_study` then selects
`factors`, fits a `method` (the `model` of a recipe, or a blend of several with simple
`baselines`), scores it on held-out rows, and makes the `forecast`.
"""
