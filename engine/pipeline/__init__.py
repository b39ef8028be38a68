"""Takes posts from input to result. `steps.py` names the steps in order."""
