"""How large and how deep a task file may be."""

MOST_BYTES = 5 << 20
MOST_TASKS = 5000
MOST_EDGES = 200_000
MOST_LEVELS = 50
MOST_DESCRIBED = 50 << 20
"""Each todo gets its group's text, so all descriptions together can be longer than the file."""

TOO_LONG = f"it is longer than the limit of {MOST_BYTES >> 20} MB."
TOO_MANY_TASKS = f"it has more than {MOST_TASKS:,} tasks."
TOO_MANY_EDGES = f"it has more than {MOST_EDGES:,} dependencies."
TOO_MUCH_TEXT = f"with each group's text in each of its todos, it is longer than {MOST_DESCRIBED >> 20} MB."
TOO_DEEP = f"it is nested too deeply. The limit is {MOST_LEVELS} levels."
