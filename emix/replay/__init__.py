"""Animations of trained runs, each one self-contained HTML file."""
