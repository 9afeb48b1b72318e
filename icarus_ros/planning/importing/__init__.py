"""PDDL files to a domain and a world."""
