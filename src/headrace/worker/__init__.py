"""One task's process: it builds `spark` and `dbutils`, and runs each kind of task."""
