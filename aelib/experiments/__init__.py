"""One module for each chapter, from data to tidy tables."""
