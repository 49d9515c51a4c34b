"""Publishing a competition on a Codabench server, and collecting its entries."""
