"""Which of the errors in a report ended the job."""
