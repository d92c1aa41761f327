"""What a task costs: tokens, fields, projected requests and prices."""
