"""The dependency graph as characters: where each todo stands, and the wires between them."""
