"""The alert rules. The live round and the replay both run `rules.advance`."""
