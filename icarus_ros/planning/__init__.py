"""Plans for goals that no skill covers: the domain and beliefs as PDDL, and PDDL as a domain."""
