"""From a spec to each participant's result: the plan, the engines and the remote ends."""
