"""The modules behind wavemma-plot."""
