"""Other tools' files: Sacred logs in, marl-eval JSON out."""
