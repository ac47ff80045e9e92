"""Released functions that aelib no longer calls. ``aliases.py`` keeps them at their old paths."""
