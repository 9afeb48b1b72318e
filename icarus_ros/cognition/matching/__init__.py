"""Match: how definitions are matched quickly. For what matching means, read `inference.py`."""
