"""The screens. They show the state and turn keys into commands."""
