"""From the participants' results to one result with a verdict."""
