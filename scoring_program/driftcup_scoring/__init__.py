"""The scoring program: metrics, score files and the report. It needs only numpy."""
