"""One run: its prompt, its executor and its process. Touches neither vault nor manifest."""
