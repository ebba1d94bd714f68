"""Turns a change of the todos into SQL for the runtime's `sql` tool, which takes no parameters."""

from fleet_tui.core.change import Change, differences


def _value(text: str) -> str:
    """Write the text in hexadecimal, so that neither SQLite nor the tool's own splitting can take it for SQL."""
    return f"CAST(X'{text.encode(errors='replace').hex()}' AS TEXT)"


def _moved(todo: str, place: int) -> list[str]:
    """Move the last row to this place. The runtime sorts by the time of creation, and a record's reader by the row."""
    there = f"FROM todos ORDER BY rowid LIMIT 1 OFFSET {place:d}"
    mine = f"id = {_value(todo)}"
    return [
        f"UPDATE todos SET created_at = (SELECT created_at {there}) WHERE {mine}",
        f"UPDATE todos SET rowid = -rowid WHERE rowid >= (SELECT rowid {there}) AND NOT {mine}",
        f"UPDATE todos SET rowid = (SELECT rowid FROM todos WHERE {mine}) - rowid WHERE rowid < 0",
    ]


def statements(change: Change) -> list[str]:
    """Return the change's statements, in an order that the foreign keys allow."""
    found = [
        f"DELETE FROM todo_deps WHERE todo_id = {_value(todo)} AND depends_on = {_value(needed)}"
        for todo, needed in change.unlinked
    ]
    found += [f"DELETE FROM todos WHERE id = {_value(todo.id)}" for todo in change.removed]
    found += [
        f"INSERT INTO todos (id, title, description, status) VALUES ({', '.join(map(_value, todo))})"
        for todo in change.added
    ]
    places = dict(change.places)
    for todo in change.added:
        if todo.id in places:
            found += _moved(todo.id, places[todo.id])
    for before, after in change.altered:
        # Only the cells that differ are written: a worker may be setting the status at this moment.
        cells = ", ".join(f"{name} = {_value(value)}" for name, value in differences(before, after).items())
        found.append(f"UPDATE todos SET {cells}, updated_at = datetime('now') WHERE id = {_value(after.id)}")
    return found + [
        f"INSERT OR IGNORE INTO todo_deps (todo_id, depends_on) VALUES ({_value(todo)}, {_value(needed)})"
        for todo, needed in change.linked
    ]
