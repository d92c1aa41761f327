"""All that comes before a trial: artifacts, their facts, and the servers' builds."""
