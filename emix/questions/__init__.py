"""A question, its answer, and what to train next. A paper is a list of claims to be judged alike."""
