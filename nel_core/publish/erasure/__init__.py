"""Forgetting a person: `erased` ends the cluster, `scrubbing` searches the state, and `purging` rewrites its files."""
