"""The estimators, with one file for each formulation."""
