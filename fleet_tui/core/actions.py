"""The four ways out of plan mode."""

ACTIONS = {
    "exit_only": "Save the plan and stop",
    "interactive": "Carry it out, with me in the loop",
    "autopilot": "One agent, on its own",
    "autopilot_fleet": "Parallel workers, on their own",
}
