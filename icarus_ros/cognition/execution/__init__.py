"""Execute: carries a tree out on a robot that can fail. The paper has none of this."""
