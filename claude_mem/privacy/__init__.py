"""What must not be kept or sent: secrets, contact details, and text marked private."""
