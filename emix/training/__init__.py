"""From a resolved configuration to a finished run folder. `loop` holds the one training loop."""
