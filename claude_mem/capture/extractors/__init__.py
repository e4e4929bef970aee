"""What finds statements worth keeping in the turns of a conversation."""
