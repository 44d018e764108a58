"""Thin drivers for PyMARL and JaxMARL, which the user supplies."""
