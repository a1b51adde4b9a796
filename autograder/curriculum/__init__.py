"""Reading of units from their source files, and generation of their stubs and notebooks."""
