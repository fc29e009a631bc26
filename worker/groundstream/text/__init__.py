"""How an answer divides into words, clauses and sentences, and what each sentence does."""
