"""One form for a task, and a reader for each kind of file that holds tasks."""
