"""The local extractor: finds lasting statements by their wording, with no model and no key."""
