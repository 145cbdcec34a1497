from pathlib import Path

Path("settings.py").write_text("rate = 0.1\nsizes = [1, 2 3]\n")
__import__("settings")
