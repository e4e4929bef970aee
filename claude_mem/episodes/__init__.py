"""Past conversations and commits, kept in their own words and indexed job by job."""
