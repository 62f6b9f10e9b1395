"""Tabular methods: each is one compiled agent, which MDPs, Gymnasium and recordings all drive."""
