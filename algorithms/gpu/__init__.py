"""Training on a GPU. No run on the CPU imports anything here."""
