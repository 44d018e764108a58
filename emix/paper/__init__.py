"""All that is about the EMIX paper. The rest of emix finds it through paper.yaml."""
