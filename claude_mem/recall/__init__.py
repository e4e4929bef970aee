"""From a prompt to the few memories that matter: routes, ranking, the gate, and the text."""
