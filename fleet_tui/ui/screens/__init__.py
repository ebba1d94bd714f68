"""The screens. Each derives from `page.Page` or from a screen of Textual's, and holds its features as parts."""
