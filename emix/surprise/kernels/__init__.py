"""The surprise network, compiled. Each part is linear, ReLU, linear, in a shape that allows a short cut."""
