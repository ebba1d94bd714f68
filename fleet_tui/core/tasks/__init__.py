"""Plans that people already have: Markdown checklists, and task-master's JSON."""
