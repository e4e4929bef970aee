"""What is asked of Claude once the user has turned that on."""
