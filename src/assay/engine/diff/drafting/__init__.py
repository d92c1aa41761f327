"""Drafts cases by exploring a server, with no model.

`wants` reads what a tool takes, and `finds` the values that replies and fixtures give. `meaning`
tells which fits which, and `guesses` makes calls of them. `explore` chooses the next call, with its
`variants`, and `calling` makes it. `writing` turns what worked into cases, and `advice` says what
is left. `drafter` does all this for `assay diff`.
"""
