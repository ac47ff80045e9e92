"""Measure and certify a given model."""
