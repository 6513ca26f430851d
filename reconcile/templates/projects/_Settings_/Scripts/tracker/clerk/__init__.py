"""The tracker's clerical work. `main.py` lists it, and orchestrator.yaml says when it is done."""
