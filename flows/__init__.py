"""What knockon can do: each command and job, the ledger of runs, and Prefect's flows."""
