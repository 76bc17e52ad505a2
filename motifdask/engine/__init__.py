"""The run folder, result schemas, resumable chunk writing, scheduler choice and progress."""
