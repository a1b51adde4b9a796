"""PyTorch language-model exercises, their checks, and the tools that run and grade them."""

__version__ = "0.1.0"
