"""Real servers under a seeded mix of faults and changes, judged by a model of who must hear what."""
