"""The engine: settings, run folders, pipelines and the games."""
