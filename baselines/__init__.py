"""The algorithms that EMIX is compared with. They use only what `emix` exports, as a user's own would."""
