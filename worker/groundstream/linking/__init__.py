"""For each claim, the facts that it rests on. The only code that searches the evidence."""
