"""Tracking, occlusion and absence worked out object by object. The quick ones in arrays must agree."""
