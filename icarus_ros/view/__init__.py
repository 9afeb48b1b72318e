"""A read-only web page that shows what an agent believes and why it acts, live or from a bag."""
