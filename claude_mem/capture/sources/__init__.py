"""From message lists and transcripts to the turns that people and the assistant really wrote."""
