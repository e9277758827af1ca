"""The tabs under the table of runs. Each is imported when it is first opened."""
