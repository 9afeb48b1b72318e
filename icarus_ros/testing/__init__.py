"""`icarus test`: runs a scripted world under a referee, and hunts for faults in variations of it."""
