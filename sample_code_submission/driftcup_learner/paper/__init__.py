"""The strategies of "Towards AutoML in the presence of Drift: first results" (2018)."""
